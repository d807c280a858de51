# AMD Instinct MI325X with 256 GB
# docs/catalog.md names the sources in full.
use: mi300x
memory:
  hbm:
    capacity: 256 GiB  # ROCm
    bandwidth: 6000 GB/s  # MLE
power: {busy: 1000 W}  # TDP
