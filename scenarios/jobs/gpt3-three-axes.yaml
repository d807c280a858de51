# GPT-3 on 1,024 A100s, split by data, tensor and pipeline, to the end of 300B tokens
system:
  use: dgx-a100
  nodes: 128
  shared_storage: {lustre: lustre}
  facility: {pue: 1.2, price_per_device_hour: 1.5}  # assumed
workload:
  training:
    model: gpt3-175b
    framework: megatron-lm
    precision: fp16
    batch: {global: 1536, micro: 1}
    parallel: {tensor: 8, pipeline: 8, schedule: interleaved, virtual_stages: 3}
    recompute: full
    checkpoint: {every: 100, to: lustre}
    # Meta's research clusters saw 6.5 failures in 1,000 node-days (Kokolis et al., 2024).
    whole_run: {tokens: 300e9, node_mtbf: 154 d, restart: 10 min}
variants:
  selective: {workload.training.recompute: selective, workload.training.parallel.sequence_parallel: true}
