# RCCL, AMD's counterpart of NCCL
use: nccl  # assumed to have its latencies
algorithms: {in-switch: null}
