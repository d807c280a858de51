# GPT-3, 175B parameters
# From Brown et al., 2020, with the vocabulary padded as Megatron-LM does.
use: gpt2
layers: 96
hidden: 12288
heads: 96
vocab: 51200
positions: 2048
sequence: 2048
