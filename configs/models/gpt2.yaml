# GPT-2 small, 124M parameters
# From its Hugging Face config.json.
layers: 12
hidden: 768
heads: 12
vocab: 50257
positions: 1024
sequence: 1024
bias: all
tied_embeddings: true
dropout: true
