# Fine-tuning all of Llama 3.1 8B on one L40S, with its optimizer in the host's memory
system: pcie-8
workload:
  placement: {devices_per_node: 1}
  training:
    model: llama-3.1-8b
    framework: {use: pytorch, weights: bf16, gradients: bf16}
    sequence: 2048
    batch: {global: 8, micro: 1}
    recompute: full
    offload: {optimizer: host}
variants:
  nvme: {workload.training.offload.optimizer: nvme}
  qlora: {workload.training.offload: null, workload.training.lora.rank: 16, workload.training.weight_precision: int4}
