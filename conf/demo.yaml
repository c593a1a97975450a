# Size: a small corpus, up to some tens of thousands of sentences, in a few minutes.
lm: {layers: 1, hidden: 192, embedding: 128, dropout: 0.3, epochs: 8, batch_size: 32, learning_rate: 5.0e-3}
collect: {sentences: 2000}
rounds: {sentences: 1000}
regressor: {model: google/bert_uncased_L-2_H-128_A-2, dropout: 0, epochs: 1, batch_size: 32, learning_rate: 5.0e-4, warmup: 0.05}
seq2seq: {layers: 1, heads: 4, size: 96, dropout: 0.1, words: 1024, copy_words: true, epochs: 8, batch_size: 32, learning_rate: 3.0e-3, warmup: 0.05}
