# Llama 3.1, 70B parameters
# From its Hugging Face config.json.
use: llama-3.1-8b
layers: 80
hidden: 8192
heads: 64
ffn_hidden: 28672
