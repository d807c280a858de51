# Ethernet with RoCE, 800 Gb/s
use: eth-400g  # assumed to have its efficiency and delays
bandwidth: 800 Gb/s  # line rate
