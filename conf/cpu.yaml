# Size: a large corpus on a laptop.
lm: {layers: 1, hidden: 256, embedding: 192, dropout: 0.1, epochs: 3, batch_size: 128, learning_rate: 4.0e-3}
collect: {sentences: 15000}
rounds: {sentences: 2500}
regressor: {model: google/bert_uncased_L-2_H-128_A-2, dropout: 0, epochs: 1, batch_size: 64, learning_rate: 5.0e-4, warmup: 0.05}
seq2seq: {layers: 2, heads: 4, size: 128, dropout: 0.1, words: 2048, copy_words: true, epochs: 5, batch_size: 64, learning_rate: 2.0e-3, warmup: 0.05}
