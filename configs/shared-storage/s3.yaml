# An object store like Amazon S3, reached over the network
per_stream: 700 MB/s  # S3 guide: 85 to 90 MB/s for each request, and 8 at once assumed
latency: 150 ms  # S3 guide: 100 to 200 ms to the first byte
requests_per_second: 5500  # S3 guide: reads, for one prefix
per_node: {read: 100 Gb/s, write: 100 Gb/s}  # assumed
via: network
