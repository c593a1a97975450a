"""Hugging Face models behind the protocols of the LSTM and the word vectors."""
