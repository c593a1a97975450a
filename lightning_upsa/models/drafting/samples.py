"""Sample from the small writer cheaply, by decoding each prefix once for all the samples that share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch.nn.functional import linear, pad

from lightning_upsa.models.drafting.protocol import NoDraft, Request
from lightning_upsa.models.small_writer import BLANK, END, UNKNOWN, SmallWriter
from lightning_upsa.states.noise import Noise, scramble

RARE = 0.03  # a piece is not drawn if it has under this share of the likeliest one's chance


class Sample(NamedTuple):
    """One distinct output of sampling."""

    text: str
    times: int  # how often it was drawn
    log_chance: float


def draw_samples(
    writer: SmallWriter, inputs: Sequence[str], hints: Sequence[str], count: int, noise: Noise, temperature: float
) -> list[list[Sample]]:
    """Return the distinct samples among `count` draws for each input.

    A sample may use the common pieces, its input's and its hint's. The draws that share a prefix are spread evenly over
    its continuations (systematic sampling), so few samples stand for many.
    """
    from transformers import DynamicCache, EncoderDecoderCache

    given = writer.pieces(inputs)
    own = torch.cat([given, writer.pieces(hints)], 1)
    options = torch.cat([writer.common, own.flatten()]).unique()
    barred = torch.isin(options, writer.common).float().log().repeat(len(own), 1)
    barred.scatter_(1, torch.searchsorted(options, own), 0)
    barred[:, (options == BLANK) | (options == UNKNOWN)] = -torch.inf
    head, memory, cache = writer.head[options], writer.read(given), EncoderDecoderCache(DynamicCache(), DynamicCache())
    limits = 2 * (given != BLANK).sum(1) + 12

    found: list[list[Sample]] = [[] for _ in inputs]
    rows = torch.arange(len(given), device=given.device)  # each prefix's input
    written, counts, keys = given.new_zeros(len(rows), 1), torch.full_like(rows, count), noise.keys
    chances = head.new_zeros(len(rows))
    while len(rows):
        hidden = writer.decode(given[rows], memory, written[:, -1:], cache)
        logs = (linear(hidden[:, 0], head) + barred[rows]).log_softmax(1)
        odds = ((logs - logs.amax(1, keepdim=True)) / temperature).exp()
        ends = (odds * (odds >= RARE)).cumsum(1)
        marks = (ends / ends[:, -1:] * counts[:, None] + 0.999 * Noise(keys).uniform("piece")[:, None]).long()
        shares = marks - pad(marks, (1, -1))
        parents, chosen = shares.nonzero(as_tuple=True)
        rows, counts, pieces = rows[parents], shares[parents, chosen], options[chosen]
        written, chances = torch.cat([written[parents], pieces[:, None]], 1), chances[parents] + logs[parents, chosen]
        for row, text, times, chance in zip(
            *(x[pieces == END].tolist() for x in (rows, written, counts, chances)), strict=True
        ):
            found[row].append(Sample(writer.tokenizer.decode(text), times, chance))
        going = (pieces != END) & (written.shape[1] < limits[rows])
        keys = scramble(keys[parents] ^ pieces)
        rows, written, counts, chances, keys = (x[going] for x in (rows, written, counts, chances, keys))
        cache.reorder_cache(parents[going])
        memory = memory[:1].expand(len(rows), -1, -1)  # only its shape counts, now that it is in the cache
    return found


@dataclass(frozen=True)
class SampleDrafter:
    """Drafts from the small writer that `distill` stored in a run before writers were adapters."""

    writer: SmallWriter
    seed: int

    def __call__(self, requests: Sequence[Request]) -> list[str | NoDraft]:
        """Return a draft for each request. Each further attempt takes the next likeliest sample."""
        prompts, texts = [one.prompt for one in requests], [one.text for one in requests]
        noise = Noise.seeded(self.seed, texts, 1, self.writer.head.device)
        drawn = (
            sorted(own, key=lambda one: -one.log_chance)
            for own in draw_samples(self.writer, prompts, texts, 6, noise, 0.8)
        )
        return [
            own[request.attempt].text if request.attempt < len(own) else NoDraft("the writer has no further draft")
            for request, own in zip(requests, drawn, strict=True)
        ]
