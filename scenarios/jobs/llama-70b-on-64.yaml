# Llama 3.1 70B on 64 H100s, for which 'stepsim plan' finds a layout
system: {use: dgx-h100, nodes: 8}
workload:
  training:
    model: llama-3.1-70b
    framework: megatron-core
    sequence: 4096
    batch: {global: 64}
run: {out_of_memory: warn}  # without a layout it does not fit
