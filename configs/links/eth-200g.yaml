# Ethernet with RoCE, 200 Gb/s
use: eth-400g  # assumed to have its efficiency and delays
bandwidth: 200 Gb/s  # line rate
