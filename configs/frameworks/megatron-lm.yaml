# Megatron-LM of 2020 to 2022: unfused attention, and no overlap of gradients
kernel_efficiency: 0.84  # fitted to runs of Megatron-LM, Calculon and DLPerf
dispatch: 12 us  # assumed
micro_batch_overhead: 200 us  # assumed
step_overhead: 2 ms  # assumed
gradients: fp32  # Megatron-LM: 18 bytes for each parameter
bucket: 1 TB  # one buffer for all of a chunk's gradients
workspace: 1 GiB  # assumed
optimizer_passes: 1.5  # assumed: it also copies between 16 and 32 bits
clips_gradients: true
fp32_logits: true
overlaps_weight_gradients: true
attention: unfused
overlap: {data: false, pipeline: false}
