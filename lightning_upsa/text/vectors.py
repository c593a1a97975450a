"""Word vectors for a vocabulary: fitted on the corpus, or from a file or a hub model. A word with none gets zeros."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch

from lightning_upsa.config.limits import ExpansionLimit
from lightning_upsa.config.search import LONGEST_TEXT
from lightning_upsa.errors import UpsaError
from lightning_upsa.text.tokens import fold
from lightning_upsa.text.vocabulary import PAD, SPECIALS, Vocabulary

WINDOW = 2  # near neighbours tell which words can stand in for each other; far ones only tell the topic


def fit_ppmi(corpus: Sequence[Sequence[int]], words: int, size: int) -> np.ndarray:
    """Return (words, size) vectors: the SVD of positive PMI with nearby words (Levy et al., 2015)."""
    from scipy import sparse
    from scipy.sparse.linalg import svds

    stream = np.fromiter((token for row in corpus for token in (*row, *[PAD] * WINDOW)), np.int32)
    counts = sparse.csr_array((words, words), dtype=np.float32)
    for distance in range(1, WINDOW + 1):
        left, right = stream[:-distance], stream[distance:]
        real = (left >= SPECIALS) & (right >= SPECIALS)
        counts += sparse.csr_array(
            (np.full(real.sum(), 1 / distance, np.float32), (left[real], right[real])), counts.shape
        )
    pairs = (counts + counts.T).tocoo()
    totals = pairs.sum(1)
    context = totals**0.75 / (totals**0.75).sum()
    pairs.data = np.log(pairs.data / totals[pairs.row] / context[pairs.col]).clip(min=0)
    size = min(size, words - SPECIALS - 1)
    u, s, _ = svds(pairs.tocsr(), k=size, v0=np.random.default_rng(0).random(words, np.float32))
    return u * np.sqrt(s) * (totals > 0)[:, None]


def from_file(path: Path, vocabulary: Vocabulary) -> np.ndarray:
    """Return vectors from a GloVe or word2vec text file, which has a word and its numbers on each line.

    The first spelling of a word wins.
    """
    found: dict[int, np.ndarray] = {}
    try:
        with path.open("rb") as file:
            zipped = file.read(2) == b"\x1f\x8b"
        with (gzip.open if zipped else open)(path, "rt", encoding="utf-8-sig") as text:
            size = 0
            for fields in map(str.split, _lines(text, path)):
                if not size and len(fields) <= 2:  # word2vec's header
                    continue
                size = size or len(fields) - 1
                if 0 < len(fields) < size:
                    raise ValueError(f"the line for {fields[0]!r} is short")
                index = vocabulary.ids.get(fold(fields[0])) if len(fields) == size + 1 else None
                if index is not None and index not in found:
                    found[index] = np.array(fields[1:], np.float32)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise UpsaError(
            f"cannot read vectors from {path} ({error}): give a GloVe or word2vec file in text format"
        ) from None
    if not found:
        raise UpsaError(f"{path} has no vector for any word of the corpus: give another file, or vectors.source=corpus")
    table = np.zeros((len(vocabulary), size), np.float32)
    table[list(found)] = list(found.values())
    return table


def _lines(text: IO[str], path: Path) -> Iterator[str]:
    """Yield the file's lines, refusing a line that is too long and a file that expands too far."""
    room, size = ExpansionLimit(path.stat().st_size, str(path)), 0
    while line := text.readline(LONGEST_TEXT + 1):
        if len(line) > LONGEST_TEXT:
            raise ValueError(f"a line has over {LONGEST_TEXT:,} characters")
        room.check(size := size + len(line))
        yield line


def from_model(model: Any, tokenizer: Any, vocabulary: Vocabulary) -> np.ndarray:
    """Return for each word the mean of a Hugging Face model's input embeddings over its pieces."""
    embeddings = model.get_input_embeddings().weight
    table = torch.zeros(len(vocabulary), embeddings.shape[1])
    spaced = [" " + form for form in vocabulary.forms[SPECIALS:]]
    for index, pieces in enumerate(tokenizer(spaced, add_special_tokens=False)["input_ids"], start=SPECIALS):
        if pieces and tokenizer.unk_token_id not in pieces:
            table[index] = embeddings[pieces].mean(0)
    return table.numpy()


def whiten(table: np.ndarray) -> np.ndarray:
    """Return the vectors with zero mean and equal variance in every direction, over the words that have one."""
    known = table.any(1)
    u, s, _ = np.linalg.svd(table[known] - table[known].mean(0), full_matrices=False)
    result = np.zeros((len(table), len(s)), np.float32)
    result[known] = u * (s > s[0] * 1e-4)
    return result
