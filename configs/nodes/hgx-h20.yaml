# An HGX H20 server: 8 H20 on NVSwitch, 8 NICs of 400 Gb/s on rails
use: dgx-h100  # its NVLink is the H100's; the host and the NICs vary by maker, and are assumed to be alike
devices: {gpu: h20}
