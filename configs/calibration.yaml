# Constants that 'stepsim calibrate' fitted, by catalog name
format_version: 1
devices:
  a100-sxm-80gb:
    memory: {hbm: {efficiency: 0.853}, l2: {efficiency: 0.87}}
    efficiency:
      tile_bandwidth: 0.904
      gemm: 1
      gemm_fp32: 0.84
      attention: 0.742
      gelu: 0.178
      silu_mul: 0.0473
      softmax: 0.0841
      layernorm: 0.103
      rmsnorm: 0.036
      in_job: 1.07
      flash1: 0.641
    overhead: 2.65 us
    overlap: 0.63
    cache_reuse: 0.289
    sustained_clock: 0.95
    gemm: {last_wave: 0.566, fetched: 0.829, epilogue: 1.16}
    attention: {softmax_flops: 19.1, prefill_copies: 1.05, prefill_overhead: 7.47 us, fetched: 0.4, block_overhead: 3.5 us, tail: 0.972}
  b200:
    memory: {hbm: {efficiency: 0.959}, l2: {efficiency: 0.976}}
    efficiency: {tile_bandwidth: 0.792, gemm: 0.712, attention: 1, layernorm: 0.0399, rmsnorm: 0.0906, in_job: 0.874}
    overhead: 2.14 us
    overlap: 0.506
    cache_reuse: 0.0631
    sustained_clock: 0.821
    gemm: {narrow: 0.944, cast_passes: 4.54, cast_overhead: 14.5 us, last_wave: 0.704, fetched: 0.0704, epilogue: 0.0713}
    attention:
      backward: 0.999
      narrow: 1.15
      softmax_flops: 19.6
      prefill_copies: 1.04
      prefill_overhead: 5.79 us
      fetched: 0.893
      block_overhead: 2.48 us
      tail: 0.689
  gb200: {sustained_clock: 0.79, efficiency: {in_job: 0.985}}
  h100-sxm:
    memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 1}}
    efficiency:
      tile_bandwidth: 0.838
      gemm: 0.842
      gemm_fp32: 0.745
      attention: 0.763
      gelu: 0.105
      silu_mul: 0.0281
      layernorm: 0.0649
      rmsnorm: 0.0179
      in_job: 1.06
      flash1: 0.605
    overhead: 2.22 us
    overlap: 0.574
    cache_reuse: 0.2
    sustained_clock: 0.835
    gemm: {narrow: 0.944, cast_passes: 4.82, cast_overhead: 10.6 us, last_wave: 0.651, fetched: 0.0644, epilogue: 0.632}
    attention:
      backward: 0.855
      narrow: 0.793
      softmax_flops: 19.3
      prefill_copies: 1.05
      prefill_overhead: 5.96 us
      fetched: 0.362
      block_overhead: 4.36 us
      tail: 0.322
  l4: {efficiency: {gemm_fp32: 0.295}}
  l40s:
    memory: {hbm: {efficiency: 0.77}, l2: {efficiency: 0.942}}
    efficiency: {tile_bandwidth: 1, gemm: 0.775, attention: 0.762, gelu: 0.0968, softmax: 0.0282, layernorm: 0.0173}
    overhead: 1.36 us
    overlap: 0.595
    cache_reuse: 0.478
    sustained_clock: 0.784
    gemm: {narrow: 0.88, cast_passes: 2.63, cast_overhead: 7.69 us, last_wave: 0.434, fetched: 0.858, epilogue: 0.272}
    attention: {softmax_flops: 19, prefill_copies: 1.05, prefill_overhead: 504 ns, fetched: 1.12, block_overhead: 2.09 us, tail: 0.801}
  mi300x:
    memory: {hbm: {efficiency: 0.743}, l2: {efficiency: 0.578}}
    efficiency: {tile_bandwidth: 0.845, gemm: 0.531, attention: 0.505}
    overhead: 3.08 us
    overlap: 0.612
    cache_reuse: 0.232
    sustained_clock: 0.969
    gemm: {last_wave: 0.651, fetched: 0.0645, epilogue: 0.633}
    attention: {backward: 0.778, softmax_flops: 19.3, fetched: 0.363, block_overhead: 5.83 us, tail: 0.991}
  t4:
    memory: {hbm: {efficiency: 0.752}, l2: {efficiency: 0.838}}
    efficiency: {tile_bandwidth: 1, gemm: 0.98, gemm_fp32: 0.494, gelu: 0.124, softmax: 0.0677, layernorm: 0.0267}
    overhead: 4.93 us
    overlap: 0.474
    cache_reuse: 0.0741
    sustained_clock: 0.763
    gemm: {last_wave: 0.455, fetched: 1.1, epilogue: 0.104}
  v100-sxm-32gb:
    memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.842}}
    efficiency: {tile_bandwidth: 0.982, gemm: 1, gemm_fp32: 0.856, in_job: 0.867}
    overhead: 6 us
    overlap: 0.671
    cache_reuse: 0.0689
    sustained_clock: 1
    gemm: {last_wave: 1, fetched: 1.19, epilogue: 0.231}
hosts: {xeon-8480c: {launch: 2.56 us}}
links:
  efa-100g: {efficiency: 0.939, overhead: 64.5 us}
  efa-400g: {efficiency: 0.99, overhead: 20.2 us}
  eth-200g: {efficiency: 0.915}
  eth-400g: {efficiency: 0.99}
  ib-edr: {efficiency: 0.99}
  ib-hdr: {efficiency: 0.988, overhead: 508 ns}
  ib-ndr: {efficiency: 0.979, overhead: 1.21 us}
  nvlink2: {efficiency: 0.989}
  nvlink3: {efficiency: 0.797}
  nvlink4: {efficiency: 0.845}
  nvlink5: {efficiency: 0.84}
  opa-100g: {efficiency: 0.446}
  pcie4-x16: {efficiency: 0.834}
  pcie5-x16: {efficiency: 0.834}
  slingshot-11: {efficiency: 0.99, overhead: 17.3 us}
libraries:
  nccl:
    algorithms:
      direct: {startup: 1.99 us, peer: 1.35 us, fill: 0.721, efficiency: 0.976}
      in-switch: {startup: 7.51 us, peer: 1.05 us, limit: 307 GB/s, fill: 1.88}
      ring: {fill: 0.215}
      tree: {fill: 1.56}
    protocols:
      ll: {startup: 4.98 us, limit: 161 GB/s, hop: 413 ns}
      ll128: {startup: 7.52 us, limit: 307 GB/s}
      simple: {startup: 10.3 us}
    local_copy: 740 GB/s
  nccl-ampere:
    protocols:
      ll: {startup: 9.44 us, limit: 74.2 GB/s, hop: 349 ns}
      ll128: {startup: 30.2 us, limit: 188 GB/s}
      simple: {startup: 50.1 us}
    local_copy: 604 GB/s
  nccl-blackwell:
    protocols:
      ll: {startup: 8.35 us, limit: 284 GB/s, hop: 831 ns}
      ll128: {startup: 20.3 us, limit: 273 GB/s}
      simple: {startup: 16.4 us}
    algorithms: {direct: {limit: 638 GB/s}, in-switch: {startup: 38.2 us, limit: 505 GB/s}}
    local_copy: 1.04 TB/s
frameworks:
  fsdp:
    kernel_efficiency: 0.822
    attention_efficiency: 1.06
    collective_efficiency: 0.732
    elementwise_traffic: 0.768
    cast_traffic: 1.06
    update_overhead: 1.83 ms
    micro_batch_overhead: 1.02 ms
    step_overhead: 5.64 ms
    optimizer_passes: 2.53
  megatron-core:
    kernel_efficiency: 0.88
    attention_efficiency: 1.02
    sliced_efficiency: 0.992
    collective_efficiency: 0.795
    elementwise_traffic: 1.71
    cast_traffic: 1.57
    collective_dispatch: 72.4 us
    update_overhead: 677 us
    dispatch: 27 us
    micro_batch_overhead: 1.21 ms
    step_overhead: 6.88 ms
    optimizer_passes: 1.61
  megatron-deepspeed:
    kernel_efficiency: 0.81
    collective_efficiency: 0.745
    elementwise_traffic: 0.587
    collective_dispatch: 19.5 us
    update_overhead: 187 us
    dispatch: 60.5 us
    micro_batch_overhead: 1.45 ms
    step_overhead: 1.81 ms
    optimizer_passes: 1
  megatron-lm:
    kernel_efficiency: 1.03
    collective_efficiency: 1
    elementwise_traffic: 1.76
    update_overhead: 286 us
    micro_batch_overhead: 1.12 ms
    step_overhead: 2.82 ms
    optimizer_passes: 1.35
  pytorch:
    kernel_efficiency: 0.88
    attention_efficiency: 1
    sliced_efficiency: 0.9
    collective_efficiency: 0.795
    elementwise_traffic: 1.23
    cast_traffic: 1
    collective_dispatch: 60 us
    update_overhead: 286 us
    dispatch: 25 us
    micro_batch_overhead: 1.12 ms
    step_overhead: 3.02 ms
    optimizer_passes: 1.35
  torchtitan:
    kernel_efficiency: 0.918
    attention_efficiency: 0.676
    sliced_efficiency: 0.771
    collective_efficiency: 0.999
    elementwise_traffic: 1.23
    cast_traffic: 0.67
    update_overhead: 276 us
    step_overhead: 3.02 ms
    optimizer_passes: 1.16
evidence:
  - {name: pytorch, table: training_runs, rows: 708, error: 0.111, borrowed_from: the other frameworks}
  - {name: a100-pcie-40gb, table: gemm, rows: 1015, error: 0.143}
  - {name: a100-pcie-40gb, table: memory_bound, rows: 54, error: 0.074}
  - {name: a100-pcie-80gb, table: gemm, rows: 1016, error: 0.153}
  - {name: a100-pcie-80gb, table: memory_bound, rows: 299, error: 0.048}
  - {name: a100-sxm-80gb, table: attention, rows: 1440, error: 0.042}
  - {name: a100-sxm-80gb, table: gemm, rows: 5084, error: 0.106}
  - {name: a100-sxm-80gb, table: memory_bound, rows: 2481, error: 0.107}
  - {name: a100-sxm-80gb, table: training_runs, rows: 499, error: 0.075}
  - {name: a100-sxm-80gb, table: training_runs, on: a100-sxm-40gb, rows: 247, error: 0.082}
  - {name: a100-sxm-80gb, table: training_runs, on: a100-sxm-80gb, rows: 252, error: 0.069}
  - {name: a100-sxm-80gb, table: working_set, rows: 249, error: 0.093}
  - {name: b200, table: attention, rows: 2987, error: 0.062}
  - {name: b200, table: gemm, rows: 6048, error: 0.087}
  - {name: b200, table: memory_bound, rows: 50, error: 0.302}
  - {name: b200, table: training_runs, rows: 15, error: 0.034}
  - {name: b200, table: training_runs, on: b200, rows: 15, error: 0.034}
  - {name: efa-100g, table: collectives, rows: 29, error: 0.056}
  - {name: efa-400g, table: collectives, rows: 45, error: 0.068}
  - {name: eth-200g, table: training_runs, rows: 37, error: 0.038}
  - {name: eth-200g, table: training_runs, on: a100-sxm-40gb, rows: 20, error: 0.046}
  - {name: eth-200g, table: training_runs, on: a100-sxm-80gb, rows: 17, error: 0.028}
  - {name: eth-400g, table: training_runs, rows: 22, error: 0.046}
  - {name: eth-400g, table: training_runs, on: h100-96gb-500w, rows: 22, error: 0.046}
  - {name: fsdp, table: training_runs, rows: 178, error: 0.040}
  - {name: fsdp, table: training_runs, on: a100-sxm-40gb, rows: 47, error: 0.036}
  - {name: fsdp, table: training_runs, on: a100-sxm-80gb, rows: 91, error: 0.040}
  - {name: fsdp, table: training_runs, on: h100-sxm, rows: 40, error: 0.047}
  - {name: gb200, table: attention, rows: 1522, error: 0.066}
  - {name: gb200, table: gemm, rows: 3024, error: 0.086}
  - {name: gb200, table: memory_bound, rows: 50, error: 0.302}
  - {name: gb200, table: training_runs, rows: 18, error: 0.017}
  - {name: gb200, table: training_runs, on: gb200, rows: 18, error: 0.017}
  - {name: gh200, table: memory_bound, rows: 317, error: 0.342}
  - {name: gh200, table: working_set, rows: 124, error: 0.139}
  - {name: h100-pcie, table: working_set, rows: 86, error: 0.099}
  - {name: h100-sxm, table: attention, rows: 2970, error: 0.078}
  - {name: h100-sxm, table: gemm, rows: 5559, error: 0.073}
  - {name: h100-sxm, table: memory_bound, rows: 2241, error: 0.198}
  - {name: h100-sxm, table: training_runs, rows: 159, error: 0.047}
  - {name: h100-sxm, table: training_runs, on: h100-96gb-500w, rows: 29, error: 0.052}
  - {name: h100-sxm, table: training_runs, on: h100-sxm, rows: 130, error: 0.045}
  - {name: h100-sxm, table: working_set, rows: 210, error: 0.122}
  - {name: h200-sxm, table: attention, rows: 1515, error: 0.084}
  - {name: h200-sxm, table: gemm, rows: 3032, error: 0.071}
  - {name: h200-sxm, table: memory_bound, rows: 50, error: 1.502}
  - {name: ib-edr, table: collectives, rows: 8, error: 0.086}
  - {name: ib-edr, table: training_runs, rows: 9, error: 0.163}
  - {name: ib-edr, table: training_runs, on: v100-sxm-16gb, rows: 9, error: 0.163}
  - {name: ib-hdr, table: collectives, rows: 370, error: 0.078}
  - {name: ib-ndr, table: collectives, rows: 1075, error: 0.080}
  - {name: l4, table: gemm, rows: 1065, error: 0.146}
  - {name: l4, table: memory_bound, rows: 448, error: 0.034}
  - {name: l40s, table: attention, rows: 1461, error: 0.090}
  - {name: l40s, table: gemm, rows: 3022, error: 0.125}
  - {name: l40s, table: memory_bound, rows: 448, error: 0.034}
  - {name: megatron-core, table: training_runs, rows: 123, error: 0.039}
  - {name: megatron-core, table: training_runs, on: b200, rows: 15, error: 0.034}
  - {name: megatron-core, table: training_runs, on: gb200, rows: 18, error: 0.017}
  - {name: megatron-core, table: training_runs, on: h100-sxm, rows: 90, error: 0.045}
  - {name: megatron-deepspeed, table: training_runs, rows: 345, error: 0.092}
  - {name: megatron-deepspeed, table: training_runs, on: a100-sxm-40gb, rows: 192, error: 0.094}
  - {name: megatron-deepspeed, table: training_runs, on: a100-sxm-80gb, rows: 153, error: 0.090}
  - {name: megatron-lm, table: training_runs, rows: 33, error: 0.066}
  - {name: megatron-lm, table: training_runs, on: a100-sxm-40gb, rows: 8, error: 0.049}
  - {name: megatron-lm, table: training_runs, on: a100-sxm-80gb, rows: 8, error: 0.010}
  - {name: megatron-lm, table: training_runs, on: v100-sxm-16gb, rows: 17, error: 0.101}
  - {name: mi300x, table: attention, rows: 188, error: 0.045}
  - {name: mi300x, table: gemm, rows: 1, error: 0.000}
  - {name: mi300x, table: working_set, rows: 164, error: 0.279}
  - {name: nccl, table: collectives, rows: 1537, error: 0.079}
  - {name: nccl-ampere, table: collectives, rows: 407, error: 0.076}
  - {name: nccl-blackwell, table: collectives, rows: 451, error: 0.073}
  - {name: nvlink2, table: collectives, rows: 8, error: 0.086}
  - {name: nvlink3, table: collectives, rows: 399, error: 0.076}
  - {name: nvlink4, table: collectives, rows: 679, error: 0.084}
  - {name: nvlink5, table: collectives, rows: 451, error: 0.073}
  - {name: opa-100g, table: training_runs, rows: 76, error: 0.080}
  - {name: opa-100g, table: training_runs, on: a100-sxm-80gb, rows: 76, error: 0.080}
  - {name: pcie4-x16, table: collectives, rows: 1529, error: 0.079}
  - {name: pcie4-x16, table: host_copy, rows: 1, error: 0.000}
  - {name: pcie5-x16, table: collectives, rows: 1120, error: 0.079}
  - {name: pcie5-x16, table: host_copy, rows: 6, error: 0.027}
  - {name: slingshot-11, table: collectives, rows: 10, error: 0.127}
  - {name: t4, table: gemm, rows: 1262, error: 0.142}
  - {name: t4, table: memory_bound, rows: 204, error: 0.035}
  - {name: torchtitan, table: training_runs, rows: 29, error: 0.052}
  - {name: torchtitan, table: training_runs, on: h100-96gb-500w, rows: 29, error: 0.052}
  - {name: v100-sxm-32gb, table: gemm, rows: 147, error: 0.066}
  - {name: v100-sxm-32gb, table: training_runs, rows: 17, error: 0.101}
  - {name: v100-sxm-32gb, table: training_runs, on: v100-sxm-16gb, rows: 17, error: 0.101}
  - {name: xeon-8480c, table: launch_overhead, rows: 2, error: 0.123}
sources:
  - aic-nccl
  - aic-sglang
  - aic-trtllm
  - aiter
  - alps-8
  - aws
  - azure
  - bloom-a100
  - coreweave-rack
  - cudnnfe-cudnn
  - cudnnfe-pytorch
  - cudnnfe24-cudnn
  - cudnnfe25-cudnn
  - deepbench
  - deepops
  - dgxc-2501
  - dgxc-gb200
  - dgxc-grok
  - dlperf-v100
  - mcore-mixtral
  - megatron-2020
  - megatron-2022
  - mlbook
  - mpt-a100-40
  - mpt-a100-80
  - mpt-a100-80-early
  - mpt-h100
  - neusight
  - rrze-graph
  - rrze-read
  - rrze-scale
  - rrze-stream
  - simumax-b200
  - superbench
  - torchtitan-h100
  - vidur
  - vtrain
  - vtrain-multi
  - vtrain-single
  - xxrjun
