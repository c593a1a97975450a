# Size: a small corpus, up to some tens of thousands of sentences, in a few minutes.
lm: {layers: 1, hidden: 192, embedding: 128, dropout: 0.3, epochs: 12, batch_size: 32, learning_rate: 5.0e-3}
