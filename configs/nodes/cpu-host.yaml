# One machine with no accelerator: up to 8 ranks compute on its processor, and talk through sockets
hosts:
  cpu: xeon-8480c  # assumed
devices:
  gpu: {use: cpu, count: 8}  # each is one rank's cores, under the name that every catalog node gives its devices
switches:
  sockets: {}
nics:
  nic: {}
links:
  loopback: {between: [gpu, sockets], use: loopback}
  same_memory: {between: [gpu, cpu]}
  nic_slot: {between: [nic, sockets]}
network: {link: eth-100g}  # assumed
library: gloo
