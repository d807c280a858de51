# Constants that 'stepsim calibrate' fitted, by catalog name
format_version: 1
devices:
  a100-pcie-40gb:
    efficiency: {gemm_fp32: 0.87, gelu: 0.188, softmax: 0.0543, layernorm: 0.0497}
    memory: {hbm: {efficiency: 0.881}, l2: {efficiency: 0.172}}
    overhead: 3.53 us
    cache_reuse: 0.573
  a100-pcie-80gb:
    efficiency: {gemm_fp32: 0.97, softmax: 0.063, layernorm: 0.0603}
    memory: {hbm: {efficiency: 0.872}, l2: {efficiency: 0.169}}
    overhead: 3.53 us
    cache_reuse: 0.575
  a100-sxm-80gb:
    memory: {hbm: {efficiency: 0.847}, l2: {efficiency: 0.787}}
    efficiency:
      tile_bandwidth: 0.872
      gemm: 1
      attention: 0.732
      gelu: 0.157
      silu_mul: 0.0444
      layernorm: 0.0978
      rmsnorm: 0.0352
    overhead: 2.5 us
    overlap: 0.71
    cache_reuse: 0.323
    sustained_clock: 0.941
    gemm: {last_wave: 0.594, fetched: 0.864, epilogue: 1.21}
    attention: {softmax_flops: 19.7, prefill_copies: 1, prefill_overhead: 7 us, fetched: 0.401, block_overhead: 3.82 us, tail: 0.982}
  b200:
    memory: {hbm: {efficiency: 0.883}, l2: {efficiency: 0.583}}
    efficiency: {tile_bandwidth: 0.848, gemm: 0.722, attention: 1}
    overhead: 2.09 us
    overlap: 0.514
    cache_reuse: 0.0762
    sustained_clock: 0.826
    gemm: {narrow: 0.98, cast_passes: 4.24, cast_overhead: 14.1 us, last_wave: 0.725, fetched: 0.0485, epilogue: 0.0899}
    attention:
      backward: 0.904
      softmax_flops: 20.7
      prefill_copies: 0.999
      prefill_overhead: 5.2 us
      fetched: 0.522
      block_overhead: 2.7 us
      tail: 0.667
  gb200:
    memory: {hbm: {efficiency: 0.919}, l2: {efficiency: 0.408}}
    efficiency: {tile_bandwidth: 0.823, gemm: 0.704, attention: 1, layernorm: 0.0399, rmsnorm: 0.0823}
    overhead: 2 us
    overlap: 0.531
    cache_reuse: 0.136
    sustained_clock: 0.778
    gemm: {narrow: 0.923, cast_passes: 4.29, cast_overhead: 13.2 us, last_wave: 0.901, fetched: 0.032, epilogue: 0.053}
    attention:
      backward: 1.01
      narrow: 1.17
      softmax_flops: 18.9
      prefill_copies: 1
      prefill_overhead: 6.21 us
      fetched: 0.417
      block_overhead: 2.29 us
      tail: 0.718
  gh200:
    memory: {hbm: {efficiency: 0.871}, l2: {efficiency: 0.892}}
    overhead: 1.78 us
    cache_reuse: 0.06
  h100-pcie: {memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.986}}}
  h100-sxm:
    memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.986}}
    efficiency:
      tile_bandwidth: 0.843
      gemm: 0.858
      gemm_fp32: 0.741
      attention: 0.783
      gelu: 0.108
      silu_mul: 0.0287
      layernorm: 0.0676
      rmsnorm: 0.0176
    overhead: 2.06 us
    overlap: 0.534
    cache_reuse: 0.224
    sustained_clock: 0.844
    gemm: {narrow: 0.948, cast_passes: 4.38, cast_overhead: 11 us, last_wave: 0.652, fetched: 0.0712, epilogue: 0.53}
    attention: {softmax_flops: 19, prefill_copies: 0.999, prefill_overhead: 6.45 us, fetched: 0.363, block_overhead: 4.23 us, tail: 0.308}
  h200-sxm:
    memory: {hbm: {efficiency: 0.819}, l2: {efficiency: 0.779}}
    efficiency: {tile_bandwidth: 0.998, gemm: 0.842, attention: 0.787, layernorm: 0.0403, rmsnorm: 0.0786}
    overhead: 2.62 us
    overlap: 0.567
    cache_reuse: 0.0879
    sustained_clock: 0.811
    gemm: {narrow: 0.959, cast_passes: 4.25, cast_overhead: 9.67 us, last_wave: 0.735, fetched: 0.0405, epilogue: 0.584}
    attention:
      backward: 0.874
      narrow: 0.825
      softmax_flops: 19.1
      prefill_copies: 1
      prefill_overhead: 4.86 us
      fetched: 0.372
      block_overhead: 4.41 us
      tail: 0.315
  l4:
    efficiency: {gemm_fp32: 0.302, gelu: 0.119, softmax: 0.0841, layernorm: 0.0332}
    memory: {hbm: {efficiency: 0.782}, l2: {efficiency: 0.517}}
    overhead: 1.43 us
    cache_reuse: 0.0587
  l40s:
    memory: {hbm: {efficiency: 0.794}, l2: {efficiency: 0.994}}
    efficiency: {tile_bandwidth: 1, gemm: 0.792, attention: 0.792}
    overhead: 1.39 us
    overlap: 0.52
    cache_reuse: 0.477
    sustained_clock: 0.785
    gemm: {narrow: 0.887, cast_passes: 2.81, cast_overhead: 7.91 us, last_wave: 0.426, fetched: 0.803, epilogue: 0.274}
    attention: {softmax_flops: 19, prefill_copies: 1, prefill_overhead: 743 ns, fetched: 1.11, block_overhead: 1.95 us, tail: 0.798}
  mi300x:
    memory: {hbm: {efficiency: 0.743}, l2: {efficiency: 0.588}}
    efficiency: {tile_bandwidth: 0.847, gemm: 0.535, attention: 0.516}
    overhead: 2.52 us
    overlap: 0.565
    cache_reuse: 0.284
    sustained_clock: 0.97
    gemm: {last_wave: 0.652, fetched: 0.0713, epilogue: 0.532}
    attention: {backward: 0.779, softmax_flops: 19.1, fetched: 0.366, block_overhead: 5.84 us, tail: 0.873}
  t4:
    memory: {hbm: {efficiency: 0.752}, l2: {efficiency: 0.673}}
    efficiency: {tile_bandwidth: 1, gemm: 1, gemm_fp32: 0.497, gelu: 0.0996, softmax: 0.0567, layernorm: 0.0247}
    overhead: 4.13 us
    overlap: 0.53
    cache_reuse: 0.0411
    sustained_clock: 1
    gemm: {last_wave: 0.393, fetched: 1.46, epilogue: 0.137}
  v100-sxm-32gb:
    memory: {hbm: {efficiency: 0.948}, l2: {efficiency: 0.62}}
    efficiency: {tile_bandwidth: 0.973, gemm: 1, gemm_fp32: 0.848}
    overhead: 6 us
    overlap: 0.831
    cache_reuse: 0.0373
    sustained_clock: 1
    gemm: {last_wave: 0.679, fetched: 1.11, epilogue: 0.437}
evidence:
  - {name: a100-pcie-40gb, table: gemm, rows: 1015, error: 0.121}
  - {name: a100-pcie-40gb, table: memory_bound, rows: 54, error: 0.065}
  - {name: a100-pcie-80gb, table: gemm, rows: 1016, error: 0.104}
  - {name: a100-pcie-80gb, table: memory_bound, rows: 299, error: 0.044}
  - {name: a100-sxm-80gb, table: attention, rows: 1440, error: 0.042}
  - {name: a100-sxm-80gb, table: gemm, rows: 3053, error: 0.078}
  - {name: a100-sxm-80gb, table: memory_bound, rows: 2128, error: 0.114}
  - {name: a100-sxm-80gb, table: working_set, rows: 249, error: 0.084}
  - {name: b200, table: attention, rows: 1465, error: 0.054}
  - {name: b200, table: gemm, rows: 3024, error: 0.085}
  - {name: gb200, table: attention, rows: 1522, error: 0.062}
  - {name: gb200, table: gemm, rows: 3024, error: 0.081}
  - {name: gb200, table: memory_bound, rows: 50, error: 0.307}
  - {name: gh200, table: memory_bound, rows: 317, error: 0.288}
  - {name: gh200, table: working_set, rows: 124, error: 0.193}
  - {name: h100-pcie, table: working_set, rows: 86, error: 0.105}
  - {name: h100-sxm, table: attention, rows: 1455, error: 0.070}
  - {name: h100-sxm, table: gemm, rows: 2527, error: 0.076}
  - {name: h100-sxm, table: memory_bound, rows: 1874, error: 0.130}
  - {name: h200-sxm, table: attention, rows: 1515, error: 0.080}
  - {name: h200-sxm, table: gemm, rows: 3032, error: 0.067}
  - {name: h200-sxm, table: memory_bound, rows: 50, error: 0.286}
  - {name: l4, table: gemm, rows: 1065, error: 0.149}
  - {name: l4, table: memory_bound, rows: 448, error: 0.018}
  - {name: l40s, table: attention, rows: 1461, error: 0.090}
  - {name: l40s, table: gemm, rows: 3022, error: 0.126}
  - {name: mi300x, table: attention, rows: 188, error: 0.045}
  - {name: mi300x, table: gemm, rows: 1, error: 0.008}
  - {name: mi300x, table: working_set, rows: 164, error: 0.274}
  - {name: t4, table: gemm, rows: 1262, error: 0.139}
  - {name: t4, table: memory_bound, rows: 204, error: 0.034}
  - {name: v100-sxm-32gb, table: gemm, rows: 147, error: 0.053}
sources:
  - aic-sglang
  - aic-trtllm
  - aiter
  - azure
  - cudnnfe-cudnn
  - cudnnfe-pytorch
  - cudnnfe24-cudnn
  - cudnnfe25-cudnn
  - deepbench
  - mlbook
  - neusight
  - rrze-graph
  - rrze-read
  - rrze-scale
  - rrze-stream
  - vidur
