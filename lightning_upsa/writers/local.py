"""A writer on this machine: any causal or sequence-to-sequence model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch

from lightning_upsa.errors import UpsaError
from lightning_upsa.models.pieces import longest_input
from lightning_upsa.states.noise import Noise
from lightning_upsa.text.batches import by_length
from lightning_upsa.writers import prompt
from lightning_upsa.writers.forks import KEPT, Forks, Lane
from lightning_upsa.writers.plain import PlainReader, Seq2SeqReader
from lightning_upsa.writers.protocol import Draft, Request, Surprise
from lightning_upsa.writers.tree import Path, TreeReader

PASS = 256  # the most pieces of questions that are read at once
LEAST_ROOM = 64  # in pieces, for a question and its answer


class LocalWriter:
    """A `Writer`."""

    @torch.inference_mode()
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.tokenizer, self.causal = tokenizer, not model.config.is_encoder_decoder
        self.pieces = 640 if model.device.type == "cpu" else 4096
        self.ends = {tokenizer.eos_token_id, *tokenizer.all_special_ids} - {tokenizer.unk_token_id}
        self.ends -= {tokenizer.bos_token_id} - {tokenizer.eos_token_id}
        # A tokenizer may read the last line breaks differently when nothing follows them.
        self.prefix = tokenizer(prompt.PREFIX + "Original", verbose=False)["input_ids"][:-1] if self.causal else []
        self.room = longest_input(model, tokenizer) - len(self.prefix)
        if self.room < LEAST_ROOM:
            raise UpsaError(f"it reads too few pieces at once: it needs {len(self.prefix) + LEAST_ROOM} or more")
        self.reader: Any = _causal_reader(model, self.prefix) if self.causal else Seq2SeqReader(model)

    @torch.inference_mode()
    def open(self, requests: Sequence[Request], seed: int, temperature: float) -> "LocalSitting":
        noise = Noise.seeded(seed, [request.text for request in requests], 1, torch.device("cpu"))
        return LocalSitting(
            self, [self._forks(one, noise[torch.tensor([row])], temperature) for row, one in enumerate(requests)]
        )

    def encode(self, text: str) -> Path:
        return tuple(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def answer(self, text: str) -> Path:
        """The pieces with which the model would write a text, and end it."""
        if not self.causal:
            return (*self.encode(text), self.tokenizer.eos_token_id)
        pieces = self.encode(f"{prompt.ANSWER} {text}\n\nOriginal")[len(self.encode(prompt.ANSWER)) :]
        return next((pieces[:stop] for stop in range(1, len(pieces)) if self._spell(pieces[:stop])[1]), pieces)

    def _forks(self, request: Request, noise: Noise, temperature: float) -> Forks | None:
        """None if the model has no room for the request and an answer."""
        whole = prompt.PREFIX + prompt.question(request) if self.causal else prompt.order(request)
        question = tuple(self.tokenizer(whole, verbose=False)["input_ids"][len(self.prefix) :])
        longest = 8 + 3 * len(self.encode(request.text)) // 2
        if len(question) + longest > self.room:
            return None
        return Forks(request, question, self.reader.open(question), self._spell, noise, temperature, longest)

    def _spell(self, pieces: Path) -> tuple[str, bool]:
        text = self.tokenizer.decode(pieces, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        line, broken, _ = text.partition("\n")
        return line.strip(), bool(broken) or pieces[-1] in self.ends


@dataclass(frozen=True)
class LocalSitting:
    writer: LocalWriter
    trees: list[Forks | None]

    @torch.inference_mode()
    def more(self, counts: Sequence[int]) -> list[list[Draft]]:
        found, wanted, lanes = [list[Draft]() for _ in counts], list(counts), [list[Lane]() for _ in counts]
        while True:
            for row, tree in enumerate(self.trees):
                waiting, lanes[row] = lanes[row], []
                # The first draft is finished before any other starts, so that all its forks are known.
                while tree and (waiting or (wanted[row] and not lanes[row] and tree.untaken)):
                    if not waiting:
                        waiting = [lane for _ in range(wanted[row]) if (lane := tree.fork())]
                        wanted[row] -= len(waiting)
                    if step := tree.follow(waiting.pop()):
                        found[row].append(step) if isinstance(step, Draft) else lanes[row].append(step)
            if not any(lanes):
                return [sorted(drafts, key=lambda draft: (draft.doubt, draft.text)) for drafts in found]
            self._read({row: [lane.path for lane in own] for row, own in enumerate(lanes)})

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
            logits = self.writer.reader.read([(jobs[job][0].state, jobs[job][1]) for job in batch])
            best = logits.float().log_softmax(1).topk(min(KEPT, logits.shape[1]))
            rows = map(zip, best.indices.tolist(), best.values.tolist())
            for tree, paths in (jobs[job] for job in batch):
                tree.likeliest |= {path: dict(next(rows)) for path in paths}


def _causal_reader(model: Any, prefix: Sequence[int]) -> TreeReader | PlainReader:
    """A tree serves any model whose attention is the usual one, which a trial shows."""
    config, own = model.config.get_text_config(), model.config._attn_implementation
    unusual = ("sliding_window", "attention_chunk_size", "attn_logit_softcapping")
    if not any(getattr(config, name, None) for name in unusual):
        start, paths = prefix[:3], [(*prefix[3:5],), (prefix[3], prefix[6])]
        plain = PlainReader(model, start).read([(None, paths)]).float().softmax(1)
        with suppress(AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            reader = TreeReader(model, start)
            found = reader.read([(reader.open(()), paths)]).float().softmax(1)
            if reader.prefix and (found - plain).abs().sum(1).max() < 0.5:
                return TreeReader(model, prefix)
        model.config._attn_implementation = own
    return PlainReader(model, prefix)
