# One local NVMe drive on PCIe 4
read: 7 GB/s  # vendor figures
write: 4 GB/s  # assumed
latency: 100 us  # assumed
requests_per_second: 1e6  # assumed
capacity: 3.84 TB  # as in a DGX H100
