# Ethernet with RoCE, 100 Gb/s
use: eth-400g  # assumed to have its efficiency and latency
bandwidth: 100 Gb/s  # line rate
