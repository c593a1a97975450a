"""Counter-based randomness.

A draw is a hash of (seed, the sentence's text, chain, step, purpose, candidate). So a result
depends on neither the batch, the order of the rows, nor any global generator.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest(), "little", signed=True)


def scramble(x: Tensor) -> Tensor:
    """Return a hash of each integer, by SplitMix64's finaliser. The masks make torch's signed shifts logical."""
    x = (x ^ ((x >> 30) & (2**34 - 1))) * (0xBF58476D1CE4E5B9 - 2**64)
    x = (x ^ ((x >> 27) & (2**37 - 1))) * (0x94D049BB133111EB - 2**64)
    return x ^ ((x >> 31) & (2**33 - 1))


@dataclass(frozen=True)
class Noise:
    """A random stream for each row of a batch."""

    keys: Tensor  # (B,)

    @classmethod
    def seeded(cls, seed: int, texts: Sequence[str], chains: int, device: torch.device) -> Self:
        """Return a stream for each chain of each text. A text's chains are in adjacent rows."""
        return cls(torch.tensor([_hash(seed, text, chain) for text in texts for chain in range(chains)], device=device))

    def at(self, step: int) -> Self:
        """Return the streams for one step of the search."""
        return type(self)(scramble(self.keys ^ _hash(step)))

    def __getitem__(self, rows: Tensor) -> Self:
        return type(self)(self.keys[rows])

    def uniform(self, purpose: str, items: Tensor | None = None) -> Tensor:
        """Return uniform draws inside (0, 1): one for each row, (B,), or one for each of its `items`, (B, C)."""
        bits = scramble(self.keys ^ _hash(purpose))
        if items is not None:
            bits = scramble(bits[:, None] ^ items)
        return ((bits & (2**23 - 1)) + 0.5) / 2**23

    def gumbel(self, purpose: str, items: Tensor) -> Tensor:
        """Return Gumbel noise, (B, C). The argmax of log weights plus this is a sample in proportion to the weights."""
        return -(-self.uniform(purpose, items).log()).log()
