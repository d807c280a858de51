# Four devices on one switch. A ring sends 2 x 3/4 GB over each link; the server's link carries 3 GB each way in turn.
system:
  devices: {gpu: {count: 4}}
  switches: {hub: {}}
  links: {port: {between: [gpu, hub], bandwidth: 10 GB/s}}
workload:
  ops: [{op: all_reduce, bytes: 1 GB}]
