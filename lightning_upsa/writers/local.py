"""A writer on this machine: any causal or sequence-to-sequence model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import torch

from lightning_upsa.models.pieces import longest_input
from lightning_upsa.states.noise import Noise
from lightning_upsa.text.batches import by_length
from lightning_upsa.writers import prompt
from lightning_upsa.writers.forks import WIDTH, Forks, Lane
from lightning_upsa.writers.plain import PlainReader, Seq2SeqReader
from lightning_upsa.writers.protocol import Draft, Request
from lightning_upsa.writers.tree import Path, TreeReader

PASS = 256  # the most pieces of questions that are read at once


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
        self.reader: Any = _causal_reader(model, self.prefix) if self.causal else Seq2SeqReader(model)

    @torch.inference_mode()
    def open(self, requests: Sequence[Request], seed: int, temperature: float) -> "LocalSitting":
        noise = Noise.seeded(seed, [request.text for request in requests], 1, torch.device("cpu"))
        return LocalSitting(
            self, [self._forks(one, noise[torch.tensor([row])], temperature) for row, one in enumerate(requests)]
        )

    def encode(self, text: str) -> Path:
        return tuple(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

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
            self._read(
                [
                    (tree, [lane.path for lane in own])
                    for tree, own in zip(self.trees, lanes, strict=True)
                    if tree and own
                ]
            )

    def _read(self, jobs: list[tuple[Forks, list[Path]]]) -> None:
        sizes = [len(paths) if tree.likeliest else len(tree.question) for tree, paths in jobs]
        for batch in by_length(sizes, tokens=PASS):
            best = self.writer.reader.read([(jobs[job][0].state, jobs[job][1]) for job in batch]).float().topk(WIDTH)
            rows = map(zip, best.indices.tolist(), best.values.tolist())
            for tree, paths in (jobs[job] for job in batch):
                tree.likeliest |= {path: list(next(rows)) for path in paths}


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
