# Llama 3.1, 405B parameters
# From its Hugging Face config.json.
use: llama-3.1-8b
layers: 126
hidden: 16384
heads: 128
ffn_hidden: 53248
