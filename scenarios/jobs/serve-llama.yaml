# Serving Llama 3.1 70B on 4 H100s: a batch of 32, with 1,024 tokens in and 256 out
system: dgx-h100
workload:
  placement: {devices_per_node: 4}
  inference:
    model: llama-3.1-70b
    batch: 32
    prompt: 1024
    generate: 256
    parallel: {tensor: 4}
variants:
  fp8: {workload.inference.precision: fp8, workload.inference.cache_precision: fp8}
  alone: {workload.inference.batch: 1}
