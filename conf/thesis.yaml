# Size: the models of Lu's thesis. It needs a GPU.
lm: {layers: 2, hidden: 300, embedding: 300, dropout: 0.2, epochs: 10, batch_size: 128, learning_rate: 2.0e-3}
