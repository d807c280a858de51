format_version: 1
devices:
  t4: {efficiency: {gemm: 0.5}, overhead: 3 us}
  mine: {use: t4}
links:
  ib-ndr: {efficiency: 0.9}
frameworks:
  fsdp: {kernel_efficiency: 0.7}
sources: [mine]
