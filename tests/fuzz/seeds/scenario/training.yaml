system: {devices: {gpu: {count: 8}}, storage: {nvme: {}}}
workload:
  training:
    model: {use: gpt2, layers: 4, experts: {count: 8, top_k: 2}}
    framework: ideal
    batch: {global: 64, micro: 1}
    parallel: {tensor: 2, pipeline: 2, sharding: zero1, stage_layers: [1, 3]}
    frozen: 0-1
    input: {from: nvme, sample: 150 kB, workers: 4}
    checkpoint: {every: 5, to: nvme, mode: async}
