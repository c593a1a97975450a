"""The one DataModule. Every model, and the search, reads its examples through it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from datasets import Dataset
from torch.utils.data import DataLoader

Collate = Callable[[dict[str, list[Any]]], Any]
"""Turns some rows of a split, by column, into what a model's step takes."""


def held_out(count: int) -> np.ndarray:
    """A mask of the rows that validate: a twentieth of them, and at most 2,000."""
    return np.random.default_rng(0).permutation(count) < min(max(count // 20, 1), 2000)


class Batches(torch.utils.data.Dataset):
    """Rows of similar length together, so that little is padding. Only a batch at a time is in memory."""

    def __init__(self, rows: Dataset, batch_size: int, collate: Collate, max_tokens: float) -> None:
        self.rows, self.collate = rows, collate
        lengths = np.asarray(rows.with_format("numpy")["length"][:])
        order = np.lexsort((np.random.default_rng(0).random(len(lengths)), lengths))
        self.batches = []
        while len(order):
            padded = lengths[order[:batch_size]] * np.arange(1, min(batch_size, len(order)) + 1)
            count = max(int((padded <= max_tokens).sum()), 1)
            self.batches.append(order[:count])
            order = order[count:]

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> Any:
        return self.collate(self.rows[self.batches[index].tolist()])


class DataModule(pl.LightningDataModule):
    """Serves the splits `train`, `valid` and `predict`: Arrow data sets, each with a `length` column."""

    def __init__(self, collate: Collate, batch_size: int, max_tokens: float = np.inf, **splits: Dataset) -> None:
        super().__init__()
        self.splits = {name: Batches(rows, batch_size, collate, max_tokens) for name, rows in splits.items()}

    def train_dataloader(self) -> DataLoader:
        return self._loader("train")

    def val_dataloader(self) -> DataLoader:
        return self._loader("valid")

    def predict_dataloader(self) -> DataLoader:
        return self._loader("predict")

    def _loader(self, split: str) -> DataLoader:
        # A generator of its own keeps a search from drawing on the caller's global random state.
        generator = None if split == "train" else torch.Generator()
        return DataLoader(
            self.splits[split], None, shuffle=split == "train", collate_fn=lambda x: x, generator=generator
        )
