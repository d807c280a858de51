# BERT large with its masked-language-model head, 335M parameters
# From its Hugging Face config.json.
layers: 24
hidden: 1024
heads: 16
vocab: 30522
positions: 512
sequence: 512
token_types: 2
encoder: true
bias: all
tied_embeddings: true
dropout: true
