"""What the neighbours guide learns: to go from a sentence of the corpus to another that has much the same content."""

import numpy as np
import pyarrow as pa
from datasets import Dataset

from lightning_upsa.errors import UpsaError
from lightning_upsa.models.mining.neighbours import Index, concepts
from lightning_upsa.text.tokens import tokenize
from lightning_upsa.training.datamodule import held_out

PARTNERS, LEAST_COSINE = 4, 0.8


def neighbour_pairs(texts: list[str]) -> dict[str, Dataset]:
    """Return the splits `train` and `valid`, with the columns of a seq2seq's view of trajectories.

    No pair is a copy, so the guide has less cause to favour one. No training pair has a sentence that validates.
    """
    corpus = {tokenize(text).words: text for text in texts}
    texts, lengths = list(corpus.values()), np.array([*map(len, corpus)])
    index = Index(pa.array(map(concepts, corpus), pa.list_(pa.string())))
    nearest = enumerate(index.partners(PARTNERS + 1, LEAST_COSINE))
    pairs = np.array([(row, other) for row, near in nearest for other, _ in near if other != row], int).reshape(-1, 2)
    ids = np.unique(pairs[:, 0])
    held = np.isin(pairs, ids[held_out(len(ids))])
    if held.any(1).all():
        raise UpsaError("too few sentences of the corpus are alike: fit a run on more of them, or use another guide")

    def table(own: np.ndarray) -> Dataset:
        given, wanted = own.T
        # Both sides count, since either is padded to the longest of its batch.
        sizes = 1000 * lengths[wanted] + lengths[given]
        rows = {"source": [texts[at] for at in given], "text": [texts[at] for at in wanted], "length": sizes}
        return Dataset.from_dict(rows | {"target": [[]] * len(own)})

    return {"train": table(pairs[~held.any(1)]), "valid": table(pairs[held[:, 0]])}
