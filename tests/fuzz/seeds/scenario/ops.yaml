system:
  hosts: {cpu: {cores: 4, launch: 5 us, memory: {dram: {capacity: 1 TiB, bandwidth: 200 GB/s}}}}
  devices: {gpu: {count: 2, peak: {bf16: 1 PFLOP/s}, power: {idle: 70 W, busy: 700 W}}}
  nics: {nic: {}}
  storage: {disk: {read: 7 GB/s}}
  links:
    slot: &slot {between: [gpu, cpu], use: pcie5-x16}
    port: {<<: *slot, between: [nic, cpu]}
    bridge: {pairs: [[gpu0, gpu1]], bandwidth: 400 Gbps, lanes: 2}
  nodes: 4
  network: {topology: torus, shape: [2, 2], link: ib-ndr}
  degrade: [{part: node1.gpu0, speed: 0.5}]
workload:
  placement: {nodes: 0-1}
  ops:
    - {name: a, op: kernel, flops: 8e9, ranks: [0, 2-3], repeat: 2}
    - {op: all_reduce, bytes: 1 MiB, after: a, algorithm: ring}
  flows: [{from: node0.nic, to: node1.nic, bytes: 1 GB, start: 1 ms}]
run: {steps: 2, seed: 3}
variants: {slow: {system.nodes: 4}}
