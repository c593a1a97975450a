# Size: a large corpus on a laptop.
lm: {layers: 1, hidden: 256, embedding: 192, dropout: 0.1, epochs: 3, batch_size: 128, learning_rate: 4.0e-3}
