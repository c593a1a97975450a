"""Batches and their loaders. Every model reads its examples through these."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from datasets import Dataset
from torch.utils.data import DataLoader, DistributedSampler

from lightning_upsa.text.batches import by_length

Collate = Callable[[dict[str, list[Any]]], Any]
"""Turns some rows of a split, by column, into what a model's step takes."""


def column(rows: Dataset, name: str) -> np.ndarray:
    """Return one column of numbers."""
    return np.asarray(rows.with_format("numpy")[name][:])


def held_out(count: int) -> np.ndarray:
    """Return a mask of the rows that validate: a twentieth of them, and at most 2,000."""
    return np.random.default_rng(0).permutation(count) < min(max(count // 20, 1), 2000)


def by_group(lengths: np.ndarray, groups: np.ndarray, batch_size: int) -> list[np.ndarray]:
    """Return batches of row indices, shortest first, that split a group only if it has over `batch_size` rows."""
    rng, groups = np.random.default_rng(0), np.unique(groups, return_inverse=True)[1]
    order = np.lexsort((rng.random(len(groups)), rng.random(len(groups))[groups], lengths))
    batches: list[list[int]] = [[]]
    for group in np.split(order, np.diff(groups[order]).nonzero()[0] + 1):
        for part in np.array_split(group, math.ceil(len(group) / batch_size)):
            if len(batches[-1]) + len(part) > batch_size:
                batches.append([])
            batches[-1] += part.tolist()
    return [np.array(batch) for batch in batches]


class Batches(torch.utils.data.Dataset):
    """A data set of batches of rows of similar length, to save padding. Only one batch at a time is in memory."""

    def __init__(self, rows: Dataset, batch_size: int, collate: Collate, by_sentence: bool = False) -> None:
        self.rows, self.collate = rows, collate
        lengths = column(rows, "length")
        if by_sentence:
            self.batches = by_group(lengths, column(rows, "sentence"), batch_size)
        else:
            order = np.random.default_rng(0).random(len(lengths)).argsort()
            self.batches = [order[batch] for batch in by_length(lengths[order].tolist(), batch_size)]

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> Any:
        return self.collate(self.rows[self.batches[index].tolist()])


class ResumableSampler(DistributedSampler[int]):
    """Shuffles the batches. A resumed epoch goes on with those it has not had, which matters if it is the only one."""

    def __init__(self, batches: Batches, trainer: Any) -> None:
        seed = trainer.strategy.broadcast(torch.initial_seed() % 2**32)  # the processes must share out one shuffle
        super().__init__(batches, trainer.world_size, trainer.global_rank, seed=seed)
        self.trainer = trainer

    def __iter__(self) -> Iterator[int]:
        self.epoch, done = divmod(self.trainer.global_step, len(self))
        yield from np.roll([*super().__iter__()], -done).tolist()


class DataModule(pl.LightningDataModule):
    """Serves the splits `train` and `valid`: Arrow data sets, each with a `length` column."""

    def __init__(self, collate: Collate = dict, batch_size: int = 1, **splits: Dataset) -> None:
        super().__init__()
        self.splits = {name: Batches(rows, batch_size, collate) for name, rows in splits.items()}

    def train_dataloader(self) -> DataLoader:
        batches = self.splits["train"]
        return DataLoader(batches, None, sampler=ResumableSampler(batches, self.trainer), collate_fn=lambda x: x)

    def val_dataloader(self) -> DataLoader:
        return DataLoader(self.splits["valid"], None, collate_fn=lambda x: x)
