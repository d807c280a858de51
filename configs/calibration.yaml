# Constants that 'stepsim calibrate' fitted, by catalog name
format_version: 1
devices:
  a100-pcie-40gb:
    efficiency: {gemm_fp32: 0.802, gelu: 0.281, softmax: 0.0563, layernorm: 0.0651}
    memory: {hbm: {efficiency: 0.874}, l2: {efficiency: 0.718}}
    overhead: 2.51 us
    cache_reuse: 0.289
  a100-pcie-80gb:
    efficiency: {gemm_fp32: 0.897, softmax: 0.0632, layernorm: 0.0565}
    memory: {hbm: {efficiency: 0.861}, l2: {efficiency: 0.769}}
    overhead: 2.48 us
    cache_reuse: 0.317
  a100-sxm-40gb: {efficiency: {in_job: 1.09, flash1: 0.588}}
  a100-sxm-80gb:
    memory: {hbm: {efficiency: 0.846}, l2: {efficiency: 0.785}}
    efficiency:
      tile_bandwidth: 0.872
      gemm: 1
      attention: 0.732
      gelu: 0.158
      silu_mul: 0.0444
      layernorm: 0.0979
      rmsnorm: 0.0351
      in_job: 1.06
      flash1: 0.616
    overhead: 2.47 us
    overlap: 0.715
    cache_reuse: 0.324
    sustained_clock: 0.941
    gemm: {last_wave: 0.606, fetched: 0.865, epilogue: 1.24}
    attention: {softmax_flops: 19.6, prefill_copies: 1, prefill_overhead: 7.2 us, fetched: 0.4, block_overhead: 3.82 us, tail: 0.992}
  b200:
    memory: {hbm: {efficiency: 0.883}, l2: {efficiency: 0.576}}
    efficiency: {tile_bandwidth: 0.848, gemm: 0.724, attention: 1, in_job: 0.862}
    overhead: 2.07 us
    overlap: 0.519
    cache_reuse: 0.0788
    sustained_clock: 0.825
    gemm: {narrow: 0.982, cast_passes: 4.2, cast_overhead: 14.2 us, last_wave: 0.736, fetched: 0.0532, epilogue: 0.0923}
    attention:
      backward: 0.904
      softmax_flops: 20.8
      prefill_copies: 1
      prefill_overhead: 5.05 us
      fetched: 0.518
      block_overhead: 2.76 us
      tail: 0.673
  gb200:
    memory: {hbm: {efficiency: 0.918}, l2: {efficiency: 0.414}}
    efficiency: {tile_bandwidth: 0.828, gemm: 0.704, attention: 1, layernorm: 0.0398, rmsnorm: 0.0927, in_job: 1.01}
    overhead: 2 us
    overlap: 0.529
    cache_reuse: 0.146
    sustained_clock: 0.782
    gemm: {narrow: 0.92, cast_passes: 4.25, cast_overhead: 13.3 us, last_wave: 0.888, fetched: 0.0334, epilogue: 0.0533}
    attention:
      backward: 1
      narrow: 1.13
      softmax_flops: 18.9
      prefill_copies: 0.996
      prefill_overhead: 6.31 us
      fetched: 0.423
      block_overhead: 2.28 us
      tail: 0.715
  gh200:
    memory: {hbm: {efficiency: 0.871}, l2: {efficiency: 0.888}}
    overhead: 1.68 us
    cache_reuse: 0.0482
  h100-96gb-500w: {efficiency: {in_job: 1.01}}
  h100-pcie: {memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.985}}}
  h100-sxm:
    memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.985}}
    efficiency:
      tile_bandwidth: 0.841
      gemm: 0.855
      gemm_fp32: 0.744
      attention: 0.772
      gelu: 0.105
      silu_mul: 0.0282
      layernorm: 0.0661
      rmsnorm: 0.0175
      in_job: 1.02
      flash1: 0.592
    overhead: 2.05 us
    overlap: 0.555
    cache_reuse: 0.223
    sustained_clock: 0.847
    gemm: {narrow: 0.953, cast_passes: 4.37, cast_overhead: 11 us, last_wave: 0.63, fetched: 0.0749, epilogue: 0.562}
    attention: {softmax_flops: 19.5, prefill_copies: 1, prefill_overhead: 6.53 us, fetched: 0.363, block_overhead: 4.22 us, tail: 0.317}
  h200-sxm:
    memory: {hbm: {efficiency: 0.821}, l2: {efficiency: 0.804}}
    efficiency: {tile_bandwidth: 0.993, gemm: 0.841, attention: 0.777, layernorm: 0.04, rmsnorm: 0.0849}
    overhead: 2.65 us
    overlap: 0.579
    cache_reuse: 0.0896
    sustained_clock: 0.813
    gemm: {narrow: 0.956, cast_passes: 4.28, cast_overhead: 9.71 us, last_wave: 0.674, fetched: 0.0439, epilogue: 0.601}
    attention:
      backward: 0.864
      narrow: 0.797
      softmax_flops: 19.2
      prefill_copies: 1
      prefill_overhead: 5.03 us
      fetched: 0.37
      block_overhead: 4.36 us
      tail: 0.336
  l4:
    efficiency: {gemm_fp32: 0.303, gelu: 0.115, softmax: 0.0794, layernorm: 0.032}
    memory: {hbm: {efficiency: 0.782}, l2: {efficiency: 0.46}}
    overhead: 1.41 us
    cache_reuse: 0.0606
  l40s:
    memory: {hbm: {efficiency: 0.796}, l2: {efficiency: 0.933}}
    efficiency: {tile_bandwidth: 1, gemm: 0.8, attention: 0.786}
    overhead: 1.37 us
    overlap: 0.535
    cache_reuse: 0.485
    sustained_clock: 0.781
    gemm: {narrow: 0.88, cast_passes: 2.74, cast_overhead: 7.61 us, last_wave: 0.434, fetched: 0.793, epilogue: 0.272}
    attention: {softmax_flops: 19, prefill_copies: 1, prefill_overhead: 723 ns, fetched: 1.05, block_overhead: 1.94 us, tail: 0.817}
  mi300x:
    memory: {hbm: {efficiency: 0.743}, l2: {efficiency: 0.57}}
    efficiency: {tile_bandwidth: 0.846, gemm: 0.535, attention: 0.513}
    overhead: 2.82 us
    overlap: 0.587
    cache_reuse: 0.27
    sustained_clock: 0.969
    gemm: {last_wave: 0.63, fetched: 0.0752, epilogue: 0.565}
    attention: {backward: 0.778, softmax_flops: 19.6, fetched: 0.366, block_overhead: 5.83 us, tail: 1}
  t4:
    memory: {hbm: {efficiency: 0.752}, l2: {efficiency: 0.664}}
    efficiency: {tile_bandwidth: 1, gemm: 1, gemm_fp32: 0.5, gelu: 0.106, softmax: 0.0513, layernorm: 0.0249}
    overhead: 2.5 us
    overlap: 0.519
    cache_reuse: 0.0678
    sustained_clock: 1
    gemm: {last_wave: 0.291, fetched: 1.47, epilogue: 0.105}
  v100-sxm-16gb: {efficiency: {in_job: 0.853}}
  v100-sxm-32gb:
    memory: {hbm: {efficiency: 0.963}, l2: {efficiency: 0.615}}
    efficiency: {tile_bandwidth: 0.966, gemm: 1, gemm_fp32: 0.849}
    overhead: 6 us
    overlap: 0.828
    cache_reuse: 0.0567
    sustained_clock: 1
    gemm: {last_wave: 0.729, fetched: 1.1, epilogue: 0.366}
hosts: {xeon-8480c: {launch: 2.52 us}}
links:
  efa-100g: {efficiency: 0.99, overhead: 56.8 us}
  efa-400g: {efficiency: 0.99, overhead: 21 us}
  eth-200g: {efficiency: 0.903}
  eth-400g: {efficiency: 0.99}
  ib-edr: {efficiency: 0.99}
  ib-hdr: {efficiency: 0.99, overhead: 500 ns}
  ib-ndr: {efficiency: 0.99, overhead: 1.33 us}
  nvlink2: {efficiency: 0.99}
  nvlink3: {efficiency: 0.805}
  nvlink4: {efficiency: 0.862}
  nvlink5: {efficiency: 0.852}
  opa-100g: {efficiency: 0.453}
  pcie4-x16: {efficiency: 0.834}
  pcie5-x16: {efficiency: 0.834}
  slingshot-11: {efficiency: 0.976, overhead: 8.04 us}
libraries:
  nccl:
    algorithms:
      direct: {startup: 2.06 us, peer: 1.36 us, fill: 0.625, efficiency: 0.947}
      in-switch: {startup: 7.09 us, peer: 997 ns, limit: 305 GB/s, fill: 1.78}
      ring: {fill: 0.314}
      tree: {fill: 2.1}
    protocols:
      ll: {startup: 4.52 us, limit: 119 GB/s, hop: 535 ns}
      ll128: {startup: 7.04 us, limit: 316 GB/s}
      simple: {startup: 13.1 us}
    local_copy: 742 GB/s
  nccl-ampere:
    protocols:
      ll: {startup: 13 us, limit: 43.3 GB/s, hop: 719 ns}
      ll128: {startup: 28.5 us, limit: 198 GB/s}
      simple: {startup: 39.1 us}
    local_copy: 558 GB/s
  nccl-blackwell:
    protocols:
      ll: {startup: 7.81 us, limit: 239 GB/s, hop: 1.01 us}
      ll128: {startup: 101 us, limit: 358 GB/s}
      simple: {startup: 15 us}
    algorithms: {direct: {limit: 622 GB/s}, in-switch: {startup: 42.8 us, limit: 500 GB/s}}
    local_copy: 1.03 TB/s
frameworks:
  fsdp:
    kernel_efficiency: 0.832
    attention_efficiency: 1.09
    collective_efficiency: 0.724
    elementwise_traffic: 0.772
    cast_traffic: 1.11
    update_overhead: 1.97 ms
    micro_batch_overhead: 1.03 ms
    step_overhead: 5.72 ms
    optimizer_passes: 2.53
  megatron-core:
    kernel_efficiency: 0.882
    attention_efficiency: 1.03
    sliced_efficiency: 0.997
    collective_efficiency: 0.795
    elementwise_traffic: 1.75
    cast_traffic: 1.42
    collective_dispatch: 73.3 us
    update_overhead: 591 us
    dispatch: 27.3 us
    micro_batch_overhead: 1.2 ms
    step_overhead: 6.07 ms
    optimizer_passes: 1.6
  megatron-deepspeed:
    kernel_efficiency: 0.819
    collective_efficiency: 0.762
    elementwise_traffic: 0.601
    collective_dispatch: 17.6 us
    update_overhead: 189 us
    dispatch: 60.6 us
    micro_batch_overhead: 1.54 ms
    step_overhead: 1.82 ms
    optimizer_passes: 1
  megatron-lm:
    kernel_efficiency: 1.05
    collective_efficiency: 1
    elementwise_traffic: 1.84
    update_overhead: 288 us
    micro_batch_overhead: 1.12 ms
    step_overhead: 3.06 ms
    optimizer_passes: 1.36
  pytorch:
    kernel_efficiency: 0.882
    attention_efficiency: 1.03
    sliced_efficiency: 0.884
    collective_efficiency: 0.795
    elementwise_traffic: 1.23
    cast_traffic: 1.11
    collective_dispatch: 45.4 us
    update_overhead: 288 us
    dispatch: 44 us
    micro_batch_overhead: 1.16 ms
    step_overhead: 3.06 ms
    optimizer_passes: 1.36
  torchtitan:
    kernel_efficiency: 0.93
    attention_efficiency: 0.686
    sliced_efficiency: 0.772
    collective_efficiency: 1
    elementwise_traffic: 1.23
    cast_traffic: 0.717
    update_overhead: 277 us
    step_overhead: 3.03 ms
    optimizer_passes: 1.16
evidence:
  - {name: pytorch, table: training_runs, rows: 708, error: 0.098, borrowed_from: the other frameworks}
  - {name: a100-pcie-40gb, table: gemm, rows: 1015, error: 0.147}
  - {name: a100-pcie-40gb, table: memory_bound, rows: 54, error: 0.063}
  - {name: a100-pcie-80gb, table: gemm, rows: 1016, error: 0.137}
  - {name: a100-pcie-80gb, table: memory_bound, rows: 299, error: 0.047}
  - {name: a100-sxm-40gb, table: training_runs, rows: 247, error: 0.079}
  - {name: a100-sxm-40gb, table: training_runs, on: a100-sxm-40gb, rows: 247, error: 0.079}
  - {name: a100-sxm-80gb, table: attention, rows: 1440, error: 0.042}
  - {name: a100-sxm-80gb, table: gemm, rows: 3053, error: 0.078}
  - {name: a100-sxm-80gb, table: memory_bound, rows: 2128, error: 0.112}
  - {name: a100-sxm-80gb, table: training_runs, rows: 252, error: 0.069}
  - {name: a100-sxm-80gb, table: training_runs, on: a100-sxm-80gb, rows: 252, error: 0.069}
  - {name: a100-sxm-80gb, table: working_set, rows: 249, error: 0.084}
  - {name: b200, table: attention, rows: 1465, error: 0.053}
  - {name: b200, table: gemm, rows: 3024, error: 0.085}
  - {name: b200, table: training_runs, rows: 15, error: 0.033}
  - {name: b200, table: training_runs, on: b200, rows: 15, error: 0.033}
  - {name: efa-100g, table: collectives, rows: 29, error: 0.047}
  - {name: efa-400g, table: collectives, rows: 49, error: 0.092}
  - {name: eth-200g, table: training_runs, rows: 37, error: 0.036}
  - {name: eth-200g, table: training_runs, on: a100-sxm-40gb, rows: 20, error: 0.045}
  - {name: eth-200g, table: training_runs, on: a100-sxm-80gb, rows: 17, error: 0.026}
  - {name: eth-400g, table: training_runs, rows: 22, error: 0.046}
  - {name: eth-400g, table: training_runs, on: h100-96gb-500w, rows: 22, error: 0.046}
  - {name: fsdp, table: training_runs, rows: 178, error: 0.038}
  - {name: fsdp, table: training_runs, on: a100-sxm-40gb, rows: 47, error: 0.034}
  - {name: fsdp, table: training_runs, on: a100-sxm-80gb, rows: 91, error: 0.037}
  - {name: fsdp, table: training_runs, on: h100-sxm, rows: 40, error: 0.047}
  - {name: gb200, table: attention, rows: 1522, error: 0.063}
  - {name: gb200, table: gemm, rows: 3024, error: 0.081}
  - {name: gb200, table: memory_bound, rows: 50, error: 0.301}
  - {name: gb200, table: training_runs, rows: 18, error: 0.016}
  - {name: gb200, table: training_runs, on: gb200, rows: 18, error: 0.016}
  - {name: gh200, table: memory_bound, rows: 317, error: 0.281}
  - {name: gh200, table: working_set, rows: 124, error: 0.193}
  - {name: h100-96gb-500w, table: training_runs, rows: 29, error: 0.052}
  - {name: h100-96gb-500w, table: training_runs, on: h100-96gb-500w, rows: 29, error: 0.052}
  - {name: h100-pcie, table: working_set, rows: 86, error: 0.106}
  - {name: h100-sxm, table: attention, rows: 1455, error: 0.071}
  - {name: h100-sxm, table: gemm, rows: 2527, error: 0.076}
  - {name: h100-sxm, table: memory_bound, rows: 1874, error: 0.130}
  - {name: h100-sxm, table: training_runs, rows: 130, error: 0.046}
  - {name: h100-sxm, table: training_runs, on: h100-sxm, rows: 130, error: 0.046}
  - {name: h200-sxm, table: attention, rows: 1515, error: 0.081}
  - {name: h200-sxm, table: gemm, rows: 3032, error: 0.068}
  - {name: h200-sxm, table: memory_bound, rows: 50, error: 0.276}
  - {name: ib-edr, table: collectives, rows: 8, error: 0.087}
  - {name: ib-edr, table: training_runs, rows: 9, error: 0.162}
  - {name: ib-edr, table: training_runs, on: v100-sxm-16gb, rows: 9, error: 0.162}
  - {name: ib-hdr, table: collectives, rows: 431, error: 0.238}
  - {name: ib-ndr, table: collectives, rows: 1089, error: 0.093}
  - {name: l4, table: gemm, rows: 1065, error: 0.148}
  - {name: l4, table: memory_bound, rows: 448, error: 0.018}
  - {name: l40s, table: attention, rows: 1461, error: 0.090}
  - {name: l40s, table: gemm, rows: 3022, error: 0.125}
  - {name: megatron-core, table: training_runs, rows: 123, error: 0.039}
  - {name: megatron-core, table: training_runs, on: b200, rows: 15, error: 0.033}
  - {name: megatron-core, table: training_runs, on: gb200, rows: 18, error: 0.016}
  - {name: megatron-core, table: training_runs, on: h100-sxm, rows: 90, error: 0.045}
  - {name: megatron-deepspeed, table: training_runs, rows: 345, error: 0.091}
  - {name: megatron-deepspeed, table: training_runs, on: a100-sxm-40gb, rows: 192, error: 0.091}
  - {name: megatron-deepspeed, table: training_runs, on: a100-sxm-80gb, rows: 153, error: 0.091}
  - {name: megatron-lm, table: training_runs, rows: 33, error: 0.066}
  - {name: megatron-lm, table: training_runs, on: a100-sxm-40gb, rows: 8, error: 0.047}
  - {name: megatron-lm, table: training_runs, on: a100-sxm-80gb, rows: 8, error: 0.011}
  - {name: megatron-lm, table: training_runs, on: v100-sxm-16gb, rows: 17, error: 0.100}
  - {name: mi300x, table: attention, rows: 188, error: 0.045}
  - {name: mi300x, table: gemm, rows: 1, error: 0.007}
  - {name: mi300x, table: working_set, rows: 164, error: 0.283}
  - {name: nccl, table: collectives, rows: 1635, error: 0.139}
  - {name: nccl-ampere, table: collectives, rows: 468, error: 0.224}
  - {name: nccl-blackwell, table: collectives, rows: 462, error: 0.089}
  - {name: nvlink2, table: collectives, rows: 8, error: 0.087}
  - {name: nvlink3, table: collectives, rows: 460, error: 0.226}
  - {name: nvlink4, table: collectives, rows: 705, error: 0.115}
  - {name: nvlink5, table: collectives, rows: 462, error: 0.089}
  - {name: opa-100g, table: training_runs, rows: 76, error: 0.081}
  - {name: opa-100g, table: training_runs, on: a100-sxm-80gb, rows: 76, error: 0.081}
  - {name: pcie4-x16, table: collectives, rows: 1627, error: 0.139}
  - {name: pcie4-x16, table: host_copy, rows: 1, error: 0.000}
  - {name: pcie5-x16, table: collectives, rows: 1138, error: 0.093}
  - {name: pcie5-x16, table: host_copy, rows: 6, error: 0.027}
  - {name: slingshot-11, table: collectives, rows: 29, error: 0.573}
  - {name: t4, table: gemm, rows: 1262, error: 0.138}
  - {name: t4, table: memory_bound, rows: 204, error: 0.035}
  - {name: torchtitan, table: training_runs, rows: 29, error: 0.052}
  - {name: torchtitan, table: training_runs, on: h100-96gb-500w, rows: 29, error: 0.052}
  - {name: v100-sxm-16gb, table: training_runs, rows: 17, error: 0.100}
  - {name: v100-sxm-16gb, table: training_runs, on: v100-sxm-16gb, rows: 17, error: 0.100}
  - {name: v100-sxm-32gb, table: gemm, rows: 147, error: 0.054}
  - {name: xeon-8480c, table: launch_overhead, rows: 2, error: 0.049}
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
