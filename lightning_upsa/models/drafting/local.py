"""Drafts from a writer on this machine."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from lightning_upsa.models.drafting.protocol import NoDraft, Request
from lightning_upsa.models.drafting.replies import extract_answer
from lightning_upsa.models.pieces import longest_input
from lightning_upsa.models.writer import Writer
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.sources import pad
from lightning_upsa.text.batches import by_length

PIECES = 1600  # the most prompt pieces in one batch
SPARE = 20  # a draft may have this many pieces, and half as many again as its prompt
WIDTH, REACH = 8, 3.5  # a later draft takes one of the WIDTH likeliest pieces, within REACH nats of the first
REPEAT = 1.5  # the penalty in nats for each earlier text that a piece would continue
START = -2  # stands before a text's first piece


@dataclass(frozen=True)
class LocalDrafter:
    """A `Drafter` that decodes with a local `Writer`, in batches of prompts of similar length."""

    writer: Writer
    seed: int
    temperature: float

    def __call__(self, requests: Sequence[Request]) -> list[str | NoDraft]:
        prompts = self.writer.pieces([one.prompt for one in requests])
        found: list[str | NoDraft] = [NoDraft("it is too long for the writer")] * len(requests)
        room = longest_input(self.writer.network, self.writer.tokenizer)
        fitting = [at for at, ids in enumerate(prompts) if len(ids) + self.writer.causal * _limit(ids) <= room]
        for places in by_length([len(prompts[at]) for at in fitting], tokens=PIECES):
            rows = [fitting[place] for place in places]
            for at, draft in zip(
                rows, self._batch([requests[r] for r in rows], [prompts[r] for r in rows]), strict=True
            ):
                found[at] = draft
        return found

    def _batch(self, requests: list[Request], prompts: list[list[int]]) -> list[str | NoDraft]:
        writer, drafts = self.writer, list[str | NoDraft]()
        written = writer.decode(prompts, [*map(_limit, prompts)], self._variation(requests, writer.network.device))
        for request, pieces in zip(requests, written, strict=True):
            ended = pieces[-1] in writer.ends
            text = writer.tokenizer.decode(pieces[: len(pieces) - ended], skip_special_tokens=True).strip()
            if writer.causal and not writer.chats and "\n" in text:  # such a model writes on after its answer
                drafts.append(text.partition("\n")[0])
            elif not ended:
                drafts.append(NoDraft("the writer did not finish"))
            else:
                drafts.append(extract_answer(text, request.text) if writer.chats else text)
        return drafts

    def _variation(self, requests: list[Request], device: torch.device) -> "Variation":
        """Return the piece chooser for a batch, which knows each request's texts, temperature and boldness."""
        most = max(1, *(len(one.earlier) for one in requests))
        texts = [text for one in requests for text in (*one.earlier, *[""] * (most - len(one.earlier)))]
        # A filler has no pieces, though a causal writer would begin even an empty text with a space.
        pieces = [ids[:-1] if text else [] for text, ids in zip(texts, self.writer.output_pieces(texts), strict=True)]
        earlier = pad(pieces, -1).unflatten(0, (len(requests), most))
        noise = Noise.seeded(self.seed, [f"{one.attempt} {one.prompt}" for one in requests], 1, device)
        temperatures = torch.tensor([self.temperature * bool(one.attempt) for one in requests], device=device)
        sources = pad([[START, *ids[:-1]] for ids in self.writer.output_pieces([one.text for one in requests])], -1)
        boldness = torch.tensor([one.boldness for one in requests], device=device)
        return Variation(earlier.to(device), noise, temperatures, sources.to(device), boldness)


@dataclass(frozen=True)
class Variation:
    """Chooses each next piece, steering away from the source and from earlier drafts. No draw depends on the batch.

    A sentence has many rewrites and one copy, so at most steps the likeliest piece is the source's next one.
    """

    earlier: Tensor  # (N, texts, L), padded with -1
    noise: Noise
    temperatures: Tensor  # (N,)
    sources: Tensor  # (N, S): START and the source's pieces, padded with -1
    boldness: Tensor  # (N,)

    def __call__(self, rows: Tensor, written: Tensor, logits: Tensor) -> Tensor:
        """Return the next piece of some rows. (R,), (R, T), (R, V) -> (R,)"""
        step, earlier, (values, pieces) = written.shape[1], self.earlier[rows], logits.topk(WIDTH)
        values = values.masked_fill(values < values[:, :1] - REACH, -torch.inf)
        source, last = self.sources[rows], written[:, -1:] if step else START
        copies = ((source[:, :-1] == last)[..., None] & (source[:, 1:, None] == pieces[:, None])).any(1)
        values = values - self.boldness[rows, None] * copies
        if step < earlier.shape[2]:
            follows = (earlier[..., :step] == written[:, None]).all(2, keepdim=True)
            values = values - REPEAT * (follows & (earlier[..., step, None] == pieces[:, None])).sum(1)
        values = values + self.temperatures[rows, None] * self.noise[rows].at(step).gumbel("piece", pieces)
        return pieces.gather(1, values.argmax(1, keepdim=True))[:, 0]


def _limit(prompt: Sequence[int]) -> int:
    """Return the most pieces that a prompt's draft may have."""
    return SPARE + 3 * len(prompt) // 2
