# Constants that 'stepsim calibrate' fitted, by catalog name
format_version: 1
devices:
  lab-gpu:
    peak: {bf16: 200 TFLOP/s}
    efficiency: {gemm: 0.5}
links:
  pcie4-x16: {efficiency: 0.5}
frameworks:
  torchtitan: {dispatch: 33 us}
evidence:
  - {name: lab-gpu, table: gemm, rows: 40, error: 0.031}
  - {name: torchtitan, table: training_runs, rows: 12, error: 0.044}
sources:
  - lab
