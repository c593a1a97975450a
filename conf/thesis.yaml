# Size: the models of Lu's thesis. It needs a GPU.
lm: {layers: 2, hidden: 300, embedding: 300, dropout: 0.2, epochs: 10, batch_size: 128, learning_rate: 2.0e-3}
collect: {sentences: 50000}
rounds: {sentences: 50000}
regressor: {model: google-bert/bert-base-uncased, dropout: 0.1, epochs: 50, batch_size: 64, learning_rate: 1.5e-6, warmup: 0.2}
seq2seq: {layers: 3, heads: 8, size: 512, dropout: 0.1, words: null, copy_words: false, epochs: 10, batch_size: 64, learning_rate: 3.0e-4, warmup: 0.2}
