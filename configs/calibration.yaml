# Constants that 'stepsim calibrate' fitted, by catalog name
format_version: 1
devices:
  a100-pcie-40gb:
    efficiency: {gemm_fp32: 0.797, gelu: 0.277, softmax: 0.0561, layernorm: 0.0653}
    memory: {hbm: {efficiency: 0.874}, l2: {efficiency: 0.718}}
    overhead: 2.51 us
    cache_reuse: 0.289
  a100-pcie-80gb:
    efficiency: {gemm_fp32: 0.892, softmax: 0.0628, layernorm: 0.0563}
    memory: {hbm: {efficiency: 0.861}, l2: {efficiency: 0.769}}
    overhead: 2.48 us
    cache_reuse: 0.317
  a100-sxm-40gb: {efficiency: {in_job: 1.08, flash1: 0.589}}
  a100-sxm-80gb:
    memory: {hbm: {efficiency: 0.847}, l2: {efficiency: 0.785}}
    efficiency:
      tile_bandwidth: 0.871
      gemm: 1
      attention: 0.732
      gelu: 0.157
      silu_mul: 0.0444
      layernorm: 0.0978
      rmsnorm: 0.0351
      in_job: 1.06
      flash1: 0.615
    overhead: 2.47 us
    overlap: 0.718
    cache_reuse: 0.324
    sustained_clock: 0.94
    gemm: {last_wave: 0.608, fetched: 0.868, epilogue: 1.24}
    attention: {softmax_flops: 19.5, prefill_copies: 1.05, prefill_overhead: 7.21 us, fetched: 0.4, block_overhead: 3.8 us, tail: 0.991}
  b200:
    memory: {hbm: {efficiency: 0.903}, l2: {efficiency: 0.639}}
    efficiency: {tile_bandwidth: 0.829, gemm: 0.723, attention: 1, in_job: 0.862}
    overhead: 2.09 us
    overlap: 0.519
    cache_reuse: 0.0761
    sustained_clock: 0.825
    gemm: {narrow: 0.982, cast_passes: 4.3, cast_overhead: 14.3 us, last_wave: 0.723, fetched: 0.0587, epilogue: 0.093}
    attention:
      backward: 0.904
      softmax_flops: 20.8
      prefill_copies: 1.03
      prefill_overhead: 5.06 us
      fetched: 0.572
      block_overhead: 2.76 us
      tail: 0.673
  gb200:
    memory: {hbm: {efficiency: 0.953}, l2: {efficiency: 0.426}}
    efficiency: {tile_bandwidth: 0.798, gemm: 0.704, attention: 1, layernorm: 0.0397, rmsnorm: 0.0906, in_job: 1.01}
    overhead: 2.01 us
    overlap: 0.527
    cache_reuse: 0.137
    sustained_clock: 0.782
    gemm: {narrow: 0.92, cast_passes: 4.4, cast_overhead: 13.3 us, last_wave: 0.861, fetched: 0.0335, epilogue: 0.0557}
    attention:
      backward: 1
      narrow: 1.13
      softmax_flops: 18.9
      prefill_copies: 1.03
      prefill_overhead: 6.29 us
      fetched: 0.433
      block_overhead: 2.28 us
      tail: 0.715
  gh200:
    memory: {hbm: {efficiency: 0.871}, l2: {efficiency: 0.888}}
    overhead: 1.67 us
    cache_reuse: 0.0487
  h100-96gb-500w: {efficiency: {in_job: 1.01}}
  h100-pcie: {memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.986}}}
  h100-sxm:
    memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.986}}
    efficiency:
      tile_bandwidth: 0.84
      gemm: 0.854
      gemm_fp32: 0.744
      attention: 0.773
      gelu: 0.104
      silu_mul: 0.0281
      layernorm: 0.0659
      rmsnorm: 0.0174
      in_job: 1.02
      flash1: 0.591
    overhead: 2.05 us
    overlap: 0.563
    cache_reuse: 0.223
    sustained_clock: 0.846
    gemm: {narrow: 0.953, cast_passes: 4.38, cast_overhead: 11 us, last_wave: 0.647, fetched: 0.0775, epilogue: 0.571}
    attention: {softmax_flops: 19.8, prefill_copies: 1.05, prefill_overhead: 6.51 us, fetched: 0.363, block_overhead: 4.22 us, tail: 0.317}
  h200-sxm:
    memory: {hbm: {efficiency: 0.848}, l2: {efficiency: 0.815}}
    efficiency: {tile_bandwidth: 0.961, gemm: 0.841, attention: 0.776, layernorm: 0.0399, rmsnorm: 0.0805}
    overhead: 2.66 us
    overlap: 0.58
    cache_reuse: 0.0907
    sustained_clock: 0.813
    gemm: {narrow: 0.956, cast_passes: 4.42, cast_overhead: 9.69 us, last_wave: 0.672, fetched: 0.0449, epilogue: 0.622}
    attention:
      backward: 0.863
      narrow: 0.798
      softmax_flops: 19.3
      prefill_copies: 1.05
      prefill_overhead: 5.02 us
      fetched: 0.369
      block_overhead: 4.35 us
      tail: 0.336
  l4:
    efficiency: {gemm_fp32: 0.302, gelu: 0.108, softmax: 0.059, layernorm: 0.0382}
    memory: {hbm: {efficiency: 0.778}, l2: {efficiency: 0.605}}
    overhead: 1.4 us
    cache_reuse: 0.109
  l40s:
    memory: {hbm: {efficiency: 0.813}, l2: {efficiency: 0.951}}
    efficiency: {tile_bandwidth: 0.983, gemm: 0.8, attention: 0.786}
    overhead: 1.38 us
    overlap: 0.537
    cache_reuse: 0.486
    sustained_clock: 0.78
    gemm: {narrow: 0.88, cast_passes: 2.8, cast_overhead: 7.61 us, last_wave: 0.434, fetched: 0.812, epilogue: 0.28}
    attention: {softmax_flops: 19, prefill_copies: 1.05, prefill_overhead: 722 ns, fetched: 1.07, block_overhead: 1.95 us, tail: 0.818}
  mi300x:
    memory: {hbm: {efficiency: 0.743}, l2: {efficiency: 0.57}}
    efficiency: {tile_bandwidth: 0.845, gemm: 0.531, attention: 0.511}
    overhead: 2.81 us
    overlap: 0.595
    cache_reuse: 0.265
    sustained_clock: 0.969
    gemm: {last_wave: 0.647, fetched: 0.0776, epilogue: 0.572}
    attention: {backward: 0.778, softmax_flops: 19.8, fetched: 0.364, block_overhead: 5.83 us, tail: 1}
  t4:
    memory: {hbm: {efficiency: 0.753}, l2: {efficiency: 0.608}}
    efficiency: {tile_bandwidth: 1, gemm: 0.999, gemm_fp32: 0.494, gelu: 0.127, softmax: 0.0631, layernorm: 0.0265}
    overhead: 4.23 us
    overlap: 0.477
    cache_reuse: 0.0302
    sustained_clock: 0.789
    gemm: {last_wave: 0.319, fetched: 0.874, epilogue: 0.0926}
  v100-sxm-32gb:
    memory: {hbm: {efficiency: 0.969}, l2: {efficiency: 0.648}}
    efficiency: {tile_bandwidth: 0.98, gemm: 1, gemm_fp32: 0.856, in_job: 0.867}
    overhead: 6 us
    overlap: 0.68
    cache_reuse: 0.0292
    sustained_clock: 1
    gemm: {last_wave: 0.999, fetched: 0.917, epilogue: 0.3}
hosts: {xeon-8480c: {launch: 2.52 us}}
links:
  efa-100g: {efficiency: 0.939, overhead: 64.5 us}
  efa-400g: {efficiency: 0.99, overhead: 20.2 us}
  eth-200g: {efficiency: 0.905}
  eth-400g: {efficiency: 0.99}
  ib-edr: {efficiency: 0.99}
  ib-hdr: {efficiency: 0.988, overhead: 508 ns}
  ib-ndr: {efficiency: 0.979, overhead: 1.21 us}
  nvlink2: {efficiency: 0.989}
  nvlink3: {efficiency: 0.797}
  nvlink4: {efficiency: 0.845}
  nvlink5: {efficiency: 0.84}
  opa-100g: {efficiency: 0.449}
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
    kernel_efficiency: 0.834
    attention_efficiency: 1.08
    collective_efficiency: 0.725
    elementwise_traffic: 0.775
    cast_traffic: 1.11
    update_overhead: 1.99 ms
    micro_batch_overhead: 1.03 ms
    step_overhead: 5.74 ms
    optimizer_passes: 2.52
  megatron-core:
    kernel_efficiency: 0.883
    attention_efficiency: 1.04
    sliced_efficiency: 0.997
    collective_efficiency: 0.8
    elementwise_traffic: 1.76
    cast_traffic: 1.52
    collective_dispatch: 74.9 us
    update_overhead: 614 us
    dispatch: 27.4 us
    micro_batch_overhead: 1.21 ms
    step_overhead: 6.48 ms
    optimizer_passes: 1.61
  megatron-deepspeed:
    kernel_efficiency: 0.82
    collective_efficiency: 0.756
    elementwise_traffic: 0.596
    collective_dispatch: 20.3 us
    update_overhead: 193 us
    dispatch: 60.1 us
    micro_batch_overhead: 1.58 ms
    step_overhead: 1.84 ms
    optimizer_passes: 1
  megatron-lm:
    kernel_efficiency: 1.05
    collective_efficiency: 1
    elementwise_traffic: 1.85
    update_overhead: 283 us
    micro_batch_overhead: 1.1 ms
    step_overhead: 2.92 ms
    optimizer_passes: 1.34
  pytorch:
    kernel_efficiency: 0.883
    attention_efficiency: 1
    sliced_efficiency: 0.9
    collective_efficiency: 0.8
    elementwise_traffic: 1.23
    cast_traffic: 1
    collective_dispatch: 60 us
    update_overhead: 283 us
    dispatch: 25 us
    micro_batch_overhead: 1.1 ms
    step_overhead: 3.03 ms
    optimizer_passes: 1.34
  torchtitan:
    kernel_efficiency: 0.932
    attention_efficiency: 0.683
    sliced_efficiency: 0.773
    collective_efficiency: 1
    elementwise_traffic: 1.23
    cast_traffic: 0.713
    update_overhead: 277 us
    step_overhead: 3.03 ms
    optimizer_passes: 1.16
evidence:
  - {name: pytorch, table: training_runs, rows: 708, error: 0.110, borrowed_from: the other frameworks}
  - {name: a100-pcie-40gb, table: gemm, rows: 1015, error: 0.149}
  - {name: a100-pcie-40gb, table: memory_bound, rows: 54, error: 0.063}
  - {name: a100-pcie-80gb, table: gemm, rows: 1016, error: 0.141}
  - {name: a100-pcie-80gb, table: memory_bound, rows: 299, error: 0.047}
  - {name: a100-sxm-40gb, table: training_runs, rows: 247, error: 0.080}
  - {name: a100-sxm-40gb, table: training_runs, on: a100-sxm-40gb, rows: 247, error: 0.080}
  - {name: a100-sxm-80gb, table: attention, rows: 1440, error: 0.042}
  - {name: a100-sxm-80gb, table: gemm, rows: 3053, error: 0.078}
  - {name: a100-sxm-80gb, table: memory_bound, rows: 2128, error: 0.113}
  - {name: a100-sxm-80gb, table: training_runs, rows: 252, error: 0.068}
  - {name: a100-sxm-80gb, table: training_runs, on: a100-sxm-80gb, rows: 252, error: 0.068}
  - {name: a100-sxm-80gb, table: working_set, rows: 249, error: 0.084}
  - {name: b200, table: attention, rows: 1465, error: 0.053}
  - {name: b200, table: gemm, rows: 3024, error: 0.085}
  - {name: b200, table: training_runs, rows: 15, error: 0.034}
  - {name: b200, table: training_runs, on: b200, rows: 15, error: 0.034}
  - {name: efa-100g, table: collectives, rows: 29, error: 0.056}
  - {name: efa-400g, table: collectives, rows: 45, error: 0.068}
  - {name: eth-200g, table: training_runs, rows: 37, error: 0.036}
  - {name: eth-200g, table: training_runs, on: a100-sxm-40gb, rows: 20, error: 0.045}
  - {name: eth-200g, table: training_runs, on: a100-sxm-80gb, rows: 17, error: 0.026}
  - {name: eth-400g, table: training_runs, rows: 22, error: 0.046}
  - {name: eth-400g, table: training_runs, on: h100-96gb-500w, rows: 22, error: 0.046}
  - {name: fsdp, table: training_runs, rows: 178, error: 0.038}
  - {name: fsdp, table: training_runs, on: a100-sxm-40gb, rows: 47, error: 0.034}
  - {name: fsdp, table: training_runs, on: a100-sxm-80gb, rows: 91, error: 0.036}
  - {name: fsdp, table: training_runs, on: h100-sxm, rows: 40, error: 0.047}
  - {name: gb200, table: attention, rows: 1522, error: 0.063}
  - {name: gb200, table: gemm, rows: 3024, error: 0.081}
  - {name: gb200, table: memory_bound, rows: 50, error: 0.300}
  - {name: gb200, table: training_runs, rows: 18, error: 0.016}
  - {name: gb200, table: training_runs, on: gb200, rows: 18, error: 0.016}
  - {name: gh200, table: memory_bound, rows: 317, error: 0.280}
  - {name: gh200, table: working_set, rows: 124, error: 0.193}
  - {name: h100-96gb-500w, table: training_runs, rows: 29, error: 0.052}
  - {name: h100-96gb-500w, table: training_runs, on: h100-96gb-500w, rows: 29, error: 0.052}
  - {name: h100-pcie, table: working_set, rows: 86, error: 0.105}
  - {name: h100-sxm, table: attention, rows: 1455, error: 0.071}
  - {name: h100-sxm, table: gemm, rows: 2527, error: 0.076}
  - {name: h100-sxm, table: memory_bound, rows: 1874, error: 0.130}
  - {name: h100-sxm, table: training_runs, rows: 130, error: 0.046}
  - {name: h100-sxm, table: training_runs, on: h100-sxm, rows: 130, error: 0.046}
  - {name: h200-sxm, table: attention, rows: 1515, error: 0.081}
  - {name: h200-sxm, table: gemm, rows: 3032, error: 0.068}
  - {name: h200-sxm, table: memory_bound, rows: 50, error: 0.276}
  - {name: ib-edr, table: collectives, rows: 8, error: 0.086}
  - {name: ib-edr, table: training_runs, rows: 9, error: 0.163}
  - {name: ib-edr, table: training_runs, on: v100-sxm-16gb, rows: 9, error: 0.163}
  - {name: ib-hdr, table: collectives, rows: 370, error: 0.078}
  - {name: ib-ndr, table: collectives, rows: 1075, error: 0.080}
  - {name: l4, table: gemm, rows: 1065, error: 0.147}
  - {name: l4, table: memory_bound, rows: 448, error: 0.019}
  - {name: l40s, table: attention, rows: 1461, error: 0.091}
  - {name: l40s, table: gemm, rows: 3022, error: 0.124}
  - {name: megatron-core, table: training_runs, rows: 123, error: 0.040}
  - {name: megatron-core, table: training_runs, on: b200, rows: 15, error: 0.034}
  - {name: megatron-core, table: training_runs, on: gb200, rows: 18, error: 0.016}
  - {name: megatron-core, table: training_runs, on: h100-sxm, rows: 90, error: 0.045}
  - {name: megatron-deepspeed, table: training_runs, rows: 345, error: 0.092}
  - {name: megatron-deepspeed, table: training_runs, on: a100-sxm-40gb, rows: 192, error: 0.093}
  - {name: megatron-deepspeed, table: training_runs, on: a100-sxm-80gb, rows: 153, error: 0.090}
  - {name: megatron-lm, table: training_runs, rows: 33, error: 0.066}
  - {name: megatron-lm, table: training_runs, on: a100-sxm-40gb, rows: 8, error: 0.048}
  - {name: megatron-lm, table: training_runs, on: a100-sxm-80gb, rows: 8, error: 0.011}
  - {name: megatron-lm, table: training_runs, on: v100-sxm-16gb, rows: 17, error: 0.100}
  - {name: mi300x, table: attention, rows: 188, error: 0.045}
  - {name: mi300x, table: gemm, rows: 1, error: 0.000}
  - {name: mi300x, table: working_set, rows: 164, error: 0.283}
  - {name: nccl, table: collectives, rows: 1537, error: 0.079}
  - {name: nccl-ampere, table: collectives, rows: 407, error: 0.076}
  - {name: nccl-blackwell, table: collectives, rows: 451, error: 0.073}
  - {name: nvlink2, table: collectives, rows: 8, error: 0.086}
  - {name: nvlink3, table: collectives, rows: 399, error: 0.076}
  - {name: nvlink4, table: collectives, rows: 679, error: 0.084}
  - {name: nvlink5, table: collectives, rows: 451, error: 0.073}
  - {name: opa-100g, table: training_runs, rows: 76, error: 0.081}
  - {name: opa-100g, table: training_runs, on: a100-sxm-80gb, rows: 76, error: 0.081}
  - {name: pcie4-x16, table: collectives, rows: 1529, error: 0.079}
  - {name: pcie4-x16, table: host_copy, rows: 1, error: 0.000}
  - {name: pcie5-x16, table: collectives, rows: 1120, error: 0.079}
  - {name: pcie5-x16, table: host_copy, rows: 6, error: 0.027}
  - {name: slingshot-11, table: collectives, rows: 10, error: 0.127}
  - {name: t4, table: gemm, rows: 1262, error: 0.141}
  - {name: t4, table: memory_bound, rows: 204, error: 0.035}
  - {name: torchtitan, table: training_runs, rows: 29, error: 0.052}
  - {name: torchtitan, table: training_runs, on: h100-96gb-500w, rows: 29, error: 0.052}
  - {name: v100-sxm-32gb, table: gemm, rows: 147, error: 0.066}
  - {name: v100-sxm-32gb, table: training_runs, rows: 17, error: 0.100}
  - {name: v100-sxm-32gb, table: training_runs, on: v100-sxm-16gb, rows: 17, error: 0.100}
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
