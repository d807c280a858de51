# Constants that 'stepsim calibrate' fitted, by catalog name
format_version: 1
devices:
  a100-pcie-40gb:
    efficiency: {gemm_fp32: 0.91, gelu: 0.161, softmax: 0.0604, layernorm: 0.0555}
    memory: {hbm: {efficiency: 0.882}, l2: {efficiency: 0.109}}
    overhead: 4.33 us
    cache_reuse: 0.326
  a100-pcie-80gb:
    efficiency: {gemm_fp32: 0.922, softmax: 0.0623, layernorm: 0.0599}
    memory: {hbm: {efficiency: 0.869}, l2: {efficiency: 0.109}}
    overhead: 4.33 us
    cache_reuse: 0.326
  a100-sxm-80gb:
    memory: {hbm: {efficiency: 0.847}, l2: {efficiency: 0.787}}
    efficiency:
      tile_bandwidth: 0.87
      gemm: 1
      attention: 0.733
      gelu: 0.157
      silu_mul: 0.0444
      layernorm: 0.0977
      rmsnorm: 0.0352
    overhead: 2.5 us
    overlap: 0.714
    cache_reuse: 0.323
    sustained_clock: 0.939
    gemm: {last_wave: 0.601, fetched: 0.866, epilogue: 1.21}
    attention: {softmax_flops: 19.5, prefill_copies: 1.05, prefill_overhead: 7 us, fetched: 0.4, block_overhead: 3.8 us, tail: 0.984}
  b200:
    memory: {hbm: {efficiency: 0.912}, l2: {efficiency: 0.6}}
    efficiency: {tile_bandwidth: 0.821, gemm: 0.722, attention: 1}
    overhead: 2.1 us
    overlap: 0.514
    cache_reuse: 0.0762
    sustained_clock: 0.826
    gemm: {narrow: 0.98, cast_passes: 4.37, cast_overhead: 14.1 us, last_wave: 0.723, fetched: 0.0498, epilogue: 0.091}
    attention:
      backward: 0.904
      softmax_flops: 20.7
      prefill_copies: 1.04
      prefill_overhead: 5.2 us
      fetched: 0.537
      block_overhead: 2.69 us
      tail: 0.667
  gb200:
    memory: {hbm: {efficiency: 0.955}, l2: {efficiency: 0.426}}
    efficiency: {tile_bandwidth: 0.792, gemm: 0.704, attention: 1, layernorm: 0.0398, rmsnorm: 0.0806}
    overhead: 2.01 us
    overlap: 0.531
    cache_reuse: 0.125
    sustained_clock: 0.778
    gemm: {narrow: 0.923, cast_passes: 4.45, cast_overhead: 13.2 us, last_wave: 0.886, fetched: 0.0334, epilogue: 0.0553}
    attention:
      backward: 1.01
      narrow: 1.17
      softmax_flops: 18.9
      prefill_copies: 1.04
      prefill_overhead: 6.19 us
      fetched: 0.434
      block_overhead: 2.29 us
      tail: 0.717
  gh200:
    memory: {hbm: {efficiency: 0.871}, l2: {efficiency: 0.892}}
    overhead: 1.77 us
    cache_reuse: 0.0591
  h100-pcie: {memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.987}}}
  h100-sxm:
    memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.987}}
    efficiency:
      tile_bandwidth: 0.842
      gemm: 0.858
      gemm_fp32: 0.741
      attention: 0.784
      gelu: 0.107
      silu_mul: 0.0286
      layernorm: 0.0674
      rmsnorm: 0.0176
    overhead: 2.06 us
    overlap: 0.54
    cache_reuse: 0.223
    sustained_clock: 0.843
    gemm: {narrow: 0.949, cast_passes: 4.38, cast_overhead: 11 us, last_wave: 0.67, fetched: 0.0726, epilogue: 0.537}
    attention: {softmax_flops: 19.3, prefill_copies: 1.04, prefill_overhead: 6.43 us, fetched: 0.363, block_overhead: 4.23 us, tail: 0.308}
  h200-sxm:
    memory: {hbm: {efficiency: 0.856}, l2: {efficiency: 0.818}}
    efficiency: {tile_bandwidth: 0.953, gemm: 0.842, attention: 0.784, layernorm: 0.0401, rmsnorm: 0.0749}
    overhead: 2.63 us
    overlap: 0.569
    cache_reuse: 0.0869
    sustained_clock: 0.81
    gemm: {narrow: 0.959, cast_passes: 4.45, cast_overhead: 9.67 us, last_wave: 0.746, fetched: 0.0432, epilogue: 0.614}
    attention:
      backward: 0.874
      narrow: 0.826
      softmax_flops: 19.2
      prefill_copies: 1.05
      prefill_overhead: 4.85 us
      fetched: 0.371
      block_overhead: 4.41 us
      tail: 0.315
  l4:
    efficiency: {gemm_fp32: 0.301, gelu: 0.11, softmax: 0.0613, layernorm: 0.037}
    memory: {hbm: {efficiency: 0.778}, l2: {efficiency: 0.65}}
    overhead: 1.42 us
    cache_reuse: 0.11
  l40s:
    memory: {hbm: {efficiency: 0.82}, l2: {efficiency: 0.992}}
    efficiency: {tile_bandwidth: 0.973, gemm: 0.791, attention: 0.791}
    overhead: 1.4 us
    overlap: 0.523
    cache_reuse: 0.479
    sustained_clock: 0.784
    gemm: {narrow: 0.888, cast_passes: 2.89, cast_overhead: 7.82 us, last_wave: 0.427, fetched: 0.803, epilogue: 0.284}
    attention: {softmax_flops: 19, prefill_copies: 1.05, prefill_overhead: 750 ns, fetched: 1.11, block_overhead: 1.95 us, tail: 0.797}
  mi300x:
    memory: {hbm: {efficiency: 0.743}, l2: {efficiency: 0.588}}
    efficiency: {tile_bandwidth: 0.846, gemm: 0.536, attention: 0.515}
    overhead: 2.51 us
    overlap: 0.57
    cache_reuse: 0.281
    sustained_clock: 0.97
    gemm: {last_wave: 0.67, fetched: 0.0728, epilogue: 0.539}
    attention: {backward: 0.779, softmax_flops: 19.4, fetched: 0.366, block_overhead: 5.85 us, tail: 0.873}
  t4:
    memory: {hbm: {efficiency: 0.752}, l2: {efficiency: 0.87}}
    efficiency: {tile_bandwidth: 1, gemm: 0.997, gemm_fp32: 0.492, gelu: 0.122, softmax: 0.0517, layernorm: 0.0263}
    overhead: 5.99 us
    overlap: 0.484
    cache_reuse: 0.172
    sustained_clock: 0.801
    gemm: {last_wave: 0.331, fetched: 1.29, epilogue: 0.0872}
  v100-sxm-32gb:
    memory: {hbm: {efficiency: 0.97}, l2: {efficiency: 0.657}}
    efficiency: {tile_bandwidth: 0.963, gemm: 1, gemm_fp32: 0.853}
    overhead: 6 us
    overlap: 0.713
    cache_reuse: 0.148
    sustained_clock: 0.993
    gemm: {last_wave: 0.979, fetched: 0.966, epilogue: 0.36}
evidence:
  - {name: a100-pcie-40gb, table: gemm, rows: 1015, error: 0.124}
  - {name: a100-pcie-40gb, table: memory_bound, rows: 54, error: 0.065}
  - {name: a100-pcie-80gb, table: gemm, rows: 1016, error: 0.148}
  - {name: a100-pcie-80gb, table: memory_bound, rows: 299, error: 0.046}
  - {name: a100-sxm-80gb, table: attention, rows: 1440, error: 0.041}
  - {name: a100-sxm-80gb, table: gemm, rows: 3053, error: 0.078}
  - {name: a100-sxm-80gb, table: memory_bound, rows: 2128, error: 0.114}
  - {name: a100-sxm-80gb, table: working_set, rows: 249, error: 0.084}
  - {name: b200, table: attention, rows: 1465, error: 0.054}
  - {name: b200, table: gemm, rows: 3024, error: 0.085}
  - {name: gb200, table: attention, rows: 1522, error: 0.062}
  - {name: gb200, table: gemm, rows: 3024, error: 0.081}
  - {name: gb200, table: memory_bound, rows: 50, error: 0.306}
  - {name: gh200, table: memory_bound, rows: 317, error: 0.287}
  - {name: gh200, table: working_set, rows: 124, error: 0.193}
  - {name: h100-pcie, table: working_set, rows: 86, error: 0.105}
  - {name: h100-sxm, table: attention, rows: 1455, error: 0.070}
  - {name: h100-sxm, table: gemm, rows: 2527, error: 0.076}
  - {name: h100-sxm, table: memory_bound, rows: 1874, error: 0.130}
  - {name: h200-sxm, table: attention, rows: 1515, error: 0.080}
  - {name: h200-sxm, table: gemm, rows: 3032, error: 0.067}
  - {name: h200-sxm, table: memory_bound, rows: 50, error: 0.284}
  - {name: l4, table: gemm, rows: 1065, error: 0.148}
  - {name: l4, table: memory_bound, rows: 448, error: 0.019}
  - {name: l40s, table: attention, rows: 1461, error: 0.090}
  - {name: l40s, table: gemm, rows: 3022, error: 0.125}
  - {name: mi300x, table: attention, rows: 188, error: 0.045}
  - {name: mi300x, table: gemm, rows: 1, error: 0.010}
  - {name: mi300x, table: working_set, rows: 164, error: 0.274}
  - {name: t4, table: gemm, rows: 1262, error: 0.142}
  - {name: t4, table: memory_bound, rows: 204, error: 0.035}
  - {name: v100-sxm-32gb, table: gemm, rows: 147, error: 0.065}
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
