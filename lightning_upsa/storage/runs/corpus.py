"""Load the corpus and the vocabulary that a run holds."""

from typing import Any

from lightning_upsa.storage.runs.run import Stage, read_json, reading
from lightning_upsa.text.vocabulary import Vocabulary


def load_vocabulary(lm: Stage) -> Vocabulary:
    """Return the vocabulary that was fitted on the stage's corpus."""
    with reading(path := lm.path / "vocabulary.json"):
        return Vocabulary(**read_json(path))


def load_sentences(lm: Stage) -> Any:
    """Return the corpus as an Arrow table with the columns text, tokens and length."""
    import pyarrow.parquet as pq

    with reading(path := lm.path / "corpus.parquet"):
        return pq.ParquetFile(path).read()


def has_lstm(lm: Stage) -> bool:
    """Return whether the stage holds a trained LSTM, and not only a corpus and a vocabulary."""
    return "valid_perplexity" in lm.summary
