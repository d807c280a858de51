# Megatron-LM's layers under DeepSpeed's pipeline and ZeRO
use: megatron-lm
dispatch: 40 us  # assumed
gradients: fp16  # DeepSpeed's fp16 optimizer
overlaps_weight_gradients: false
