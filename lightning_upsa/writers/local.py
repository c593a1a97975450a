"""A writer on this machine: any causal or sequence-to-sequence model."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch

from lightning_upsa.errors import UpsaError
from lightning_upsa.models.devices import affordable
from lightning_upsa.models.pieces import longest_input
from lightning_upsa.states.noise import Noise
from lightning_upsa.text.batches import by_length
from lightning_upsa.writers.brief import Brief
from lightning_upsa.writers.forks import KEPT, Forks, Lane
from lightning_upsa.writers.plain import PlainReader, Seq2SeqReader
from lightning_upsa.writers.protocol import Draft, Request, Surprise
from lightning_upsa.writers.tree import Path, TreeReader

PASS = 256  # the most pieces of questions that are read at once
PIECE_BYTES = 1e6  # the default writer's keys and values for one piece of a text, with its share of the drafts
LEAST_ROOM = 700  # in pieces, for a brief, a question and its answer
SHORTEST = 64  # the room that an answer needs, unless its text is shorter
BRIEFS = 6  # how many stay read, at some 200 MB each. A server needs one for each task.


class LocalWriter:
    """A `Writer`."""

    @torch.inference_mode()
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.tokenizer, self.causal = tokenizer, not model.config.is_encoder_decoder
        self.pieces = affordable(model.device, PIECE_BYTES, 640 if model.device.type == "cpu" else 4096)
        self.ends = {tokenizer.eos_token_id, *tokenizer.all_special_ids} - {tokenizer.unk_token_id}
        self.ends -= {tokenizer.bos_token_id} - {tokenizer.eos_token_id}
        self.model, self.room = model, longest_input(model, tokenizer)
        if self.causal and self.room < LEAST_ROOM:
            raise UpsaError(f"it reads too few pieces at once: it needs {LEAST_ROOM} or more")
        self._kind = _causal_kind(model, self.encode("One, two, three, four, five.")) if self.causal else None
        self.reader = lru_cache(BRIEFS)(self._reader)

    @torch.inference_mode()
    def open(self, brief: Brief, requests: Sequence[Request], seed: int, temperature: float) -> "LocalSitting":
        noise = Noise.seeded(seed, [request.text for request in requests], 1, torch.device("cpu"))
        trees = [self._forks(brief, one, noise[torch.tensor([row])], temperature) for row, one in enumerate(requests)]
        return LocalSitting(self, self.reader(brief)[0], trees)

    def encode(self, text: str) -> Path:
        return tuple(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def answer(self, text: str) -> Path:
        """The pieces with which the model would write a text, and end it."""
        if not self.causal:
            return (*self.encode(text), self.tokenizer.eos_token_id)
        pieces = self.encode(f"Answer: {text}\n\nOriginal")[len(self.encode("Answer:")) :]
        return next((pieces[:stop] for stop in range(1, len(pieces)) if self._spell(pieces[:stop])[1]), pieces)

    def _reader(self, brief: Brief) -> tuple[Any, int]:
        """One that has read the brief, and how many pieces that was."""
        if not self._kind:
            return Seq2SeqReader(self.model), 0
        # A tokenizer may read the last line breaks differently when nothing follows them.
        prefix = self.tokenizer(brief.prefix + "Original", verbose=False)["input_ids"][:-1]
        return self._kind(self.model, prefix), len(prefix)

    def _forks(self, brief: Brief, request: Request, noise: Noise, temperature: float) -> Forks | None:
        """None if the model has no room for the request and an answer."""
        (reader, read), text, note = self.reader(brief), request.text, request.note
        whole = brief.prefix + brief.ask(text, note) if self.causal else brief.order.format(text=text, note=note)
        question = tuple(self.tokenizer(whole, verbose=False)["input_ids"][read:])
        longest = min(brief.spare + 3 * (size := len(self.encode(text))) // 2, self.room - read - len(question))
        if longest < min(size, SHORTEST):
            return None
        return Forks(request, question, reader.open(question), self._spell, noise, temperature, longest)

    def _spell(self, pieces: Path) -> tuple[str, bool]:
        text = self.tokenizer.decode(pieces, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        line, broken, _ = text.partition("\n")
        return line.strip(), bool(broken) or pieces[-1] in self.ends


@dataclass(frozen=True)
class LocalSitting:
    writer: LocalWriter
    reader: Any
    trees: list[Forks | None]

    @torch.inference_mode()
    def more(self, counts: Sequence[int]) -> list[list[Draft]]:
        found = [list[Draft]() for _ in counts]
        jobs = {row: _drafting(tree, counts[row], found[row]) for row, tree in enumerate(self.trees) if tree}
        while wanted := {row: paths for row, job in jobs.items() if (paths := next(job, None))}:
            self._read(wanted)
        return [sorted(drafts, key=lambda draft: (draft.doubt, draft.text)) for drafts in found]

    @torch.inference_mode()
    def surprises(self, answers: Sequence[tuple[int, str]]) -> list[list[Surprise]]:
        """A draft has been read already, and any other text as far as it follows one."""
        steps, wanted = list[list[Path]](), defaultdict[int, list[Path]](list)
        for row, text in answers:
            pieces = self.writer.answer(text)[: tree.longest] if (tree := self.trees[row]) else ()
            steps.append([tree.question + pieces[: at + 1] for at in range(len(pieces))] if tree else [])
            wanted[row] += [step[:-1] for step in steps[-1]]
        self._read(wanted)
        decode, trees = self.writer.tokenizer.decode, [self.trees[row] for row, _ in answers]
        return [
            [Surprise(decode(step[-1:], skip_special_tokens=True), *tree.surprise(step)) for step in own if tree]
            for tree, own in zip(trees, steps, strict=True)
        ]

    def _read(self, wanted: Mapping[int, list[Path]]) -> None:
        """What follows each path of each request, where that is not yet known."""
        jobs = [
            (tree, new)
            for row, paths in wanted.items()
            if (tree := self.trees[row]) and (new := [p for p in dict.fromkeys(paths) if p not in tree.likeliest])
        ]
        sizes = [len(paths) + (0 if tree.likeliest else len(tree.question)) for tree, paths in jobs]
        for batch in by_length(sizes, tokens=PASS):
            logits = self.reader.read([(jobs[job][0].state, jobs[job][1]) for job in batch])
            best = logits.float().log_softmax(1).topk(min(KEPT, logits.shape[1]))
            rows = map(zip, best.indices.tolist(), best.values.tolist())
            for tree, paths in (jobs[job] for job in batch):
                tree.likeliest |= {path: dict(next(rows)) for path in paths}


def _drafting(tree: Forks, wanted: int, found: list[Draft]) -> Iterator[list[Path]]:
    """Adds drafts to `found`, and pauses with the paths that must be read before it can go on."""
    # The first draft is finished before any other starts, so that all its forks are known.
    while lanes := [lane for _ in range(wanted) if (lane := tree.fork())]:
        wanted -= len(lanes)
        while lanes:
            steps = [tree.follow(lane) for lane in reversed(lanes)]
            found += [step for step in steps if isinstance(step, Draft)]
            if lanes := [step for step in steps if isinstance(step, Lane)]:
                yield [lane.path for lane in lanes]


def _causal_kind(model: Any, trial: Path) -> type[TreeReader | PlainReader]:
    """A tree serves any model whose attention is the usual one, which a trial shows."""
    config, own = model.config.get_text_config(), model.config._attn_implementation
    unusual = ("sliding_window", "attention_chunk_size", "attn_logit_softcapping")
    if not any(getattr(config, name, None) for name in unusual):
        start, paths = trial[:3], [trial[3:5], (trial[3], trial[6])]
        plain = PlainReader(model, start).read([(None, paths)]).float().softmax(1)
        with suppress(AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            reader = TreeReader(model, start)
            found = reader.read([(reader.open(()), paths)]).float().softmax(1)
            if reader.prefix and (found - plain).abs().sum(1).max() < 0.5:
                return TreeReader
        model.config._attn_implementation = own
    return PlainReader
