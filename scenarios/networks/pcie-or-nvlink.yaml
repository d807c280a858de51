# Llama 3.1 8B on 8 A100s, with NVLink or with PCIe alone
system: dgx-a100
workload:
  training:
    model: llama-3.1-8b
    framework: torchtitan
    sequence: 2048
    batch: {global: 8, micro: 1}
variants:
  nvlink: {}
  pcie: {system: {use: pcie-8, devices: {gpu: a100-sxm-80gb}}}
