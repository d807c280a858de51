# 32 layers, each followed by a 64 MiB ring all-reduce, on 512 ranks.
system:
  devices: {gpu: {}}
  nics: {nic: {}}
  links:
    slot: {between: [gpu, nic]}
  nodes: 512
  network: {topology: switch, link: {bandwidth: 50 GiB/s, latency: 250 ns}}
workload:
  collectives: {algorithm: ring}
  training:
    framework: ideal
    model:
      layers:
        - {count: 32, forward: 1 ms, backward: 2 ms, parameters: 33554432}
run: {warmup: 0, steps: 1}
