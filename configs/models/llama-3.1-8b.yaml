# Llama 3.1, 8B parameters
# From its Hugging Face config.json.
layers: 32
hidden: 4096
heads: 32
kv_heads: 8
ffn_hidden: 14336
vocab: 128256
sequence: 8192
mlp: swiglu
norm: rmsnorm
