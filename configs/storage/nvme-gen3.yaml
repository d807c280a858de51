# One local NVMe drive on PCIe 3
read: 3.3 GB/s  # vendor figures
write: 2 GB/s  # assumed
latency: 100 us  # assumed
requests_per_second: 5e5  # assumed
capacity: 3.84 TB  # as in a DGX H100
