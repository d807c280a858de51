# DeepSeek-V3, 671B parameters of which a token uses 37B
# From its Hugging Face config.json, without the layer for multi-token prediction.
layers: 61
hidden: 7168
heads: 128
head_dim: 128
ffn_hidden: 18432
vocab: 129280
sequence: 4096
mlp: swiglu
norm: rmsnorm
latent: {query_rank: 1536, kv_rank: 512, rope_dim: 64, value_dim: 128}
experts: {count: 256, top_k: 8, ffn_hidden: 2048, shared: 1, dense_layers: 3}
