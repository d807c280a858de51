# 8 AMD MI350X in a full mesh of Infinity Fabric, 8 NICs of 400 Gb/s
use: mi300x-8  # the boards are wired alike
devices: {gpu: mi350x}
links: {fabric: {bandwidth: 76.8 GB/s}}  # vendor figure
