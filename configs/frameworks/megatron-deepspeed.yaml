# Megatron-LM's layers under DeepSpeed's pipeline and ZeRO
use: megatron-lm
kernel_efficiency: 0.86  # fitted to runs of vTrain and BigScience
dispatch: 15 us  # assumed
gradients: fp16  # DeepSpeed's fp16 optimizer
overlaps_weight_gradients: false
