# Ethernet with RoCE, 100 Gb/s
use: eth-400g  # assumed to have its efficiency and delays
bandwidth: 100 Gb/s  # line rate
