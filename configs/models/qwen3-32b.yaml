# Qwen3, 33B parameters
# From its Hugging Face config.json.
use: llama-3.1-8b
layers: 64
hidden: 5120
heads: 64
head_dim: 128
ffn_hidden: 25600
vocab: 151936
sequence: 4096
qk_norm: true
