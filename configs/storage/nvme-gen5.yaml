# One local NVMe drive on PCIe 5
read: 13 GB/s  # assumed
write: 8 GB/s  # assumed
latency: 100 us  # assumed
requests_per_second: 2e6  # assumed
capacity: 3.84 TB  # as in a DGX H100
