# Mixtral with 8 experts, 47B parameters of which a token uses 13B
# From its Hugging Face config.json.
use: llama-3.1-8b
vocab: 32000
sequence: 4096
experts: {count: 8, top_k: 2}
