"""Whether a paraphrase keeps its input's meaning, according to an entailment model.

This is for evaluation only: a search that consulted the judge would be marking its own work.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from lightning_upsa.config.learning import TrainerConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.text.batches import by_length

MODEL = "facebook/bart-large-mnli"
CLOSE = 0.5  # a verdict in 16 bits that wins by less is made again in 32, so that all machines agree

Pair = tuple[str, str]  # premise, hypothesis
Judge = Callable[[Sequence[Pair]], list[str]]  # "entailment", "neutral" or "contradiction" for each pair


class EntailmentJudge:
    """A pretrained natural language inference model."""

    def __init__(self, name: str, device: Any = "cpu", batch_size: int = 16) -> None:
        from lightning_upsa.models.hub import load_pretrained

        model, self.tokenizer = load_pretrained(name, "AutoModelForSequenceClassification", "--meaning")
        self.model = model.to(device)
        self.batch_size = batch_size
        self.verdicts: dict[Pair, str] = {}  # a baseline comes back for each system that is compared with it

    def __call__(self, pairs: Sequence[Pair]) -> list[str]:
        """Return "entailment", "neutral" or "contradiction" for each pair."""
        from tqdm import tqdm

        from lightning_upsa.models.devices import has_bfloat16

        new = sorted(set(pairs) - self.verdicts.keys())
        batches = list(by_length([*map(self._length, new)], self.batch_size))
        for batch in tqdm(batches, desc="Judging meaning", leave=False, disable=None):
            asked = [new[index] for index in batch]
            rough = has_bfloat16(self.model.device)
            logits = self._logits(asked, rough)
            best = logits.topk(2).values
            if rough and (close := (best[:, 0] - best[:, 1] < CLOSE).nonzero()[:, 0].tolist()):
                logits[close] = self._logits([asked[row] for row in close], rough=False)
            classes = logits.argmax(-1).tolist()
            labels = [self.model.config.id2label[chosen].lower() for chosen in classes]
            self.verdicts.update(zip(asked, labels, strict=True))
        return [self.verdicts[pair] for pair in pairs]

    def _logits(self, pairs: list[Pair], rough: bool) -> Any:
        import torch

        batch = self.tokenizer(pairs, padding=True, return_tensors="pt").to(self.model.device)
        with torch.no_grad(), torch.autocast(self.model.device.type, torch.bfloat16, enabled=rough):
            return self.model(**batch).logits.float()

    def _length(self, pair: Pair) -> int:
        """Return the pair's number of tokens. Too many is an error, since a verdict on part of a text would mislead."""
        length = len(self.tokenizer([pair], verbose=False)["input_ids"][0])
        limit = self.model.config.max_position_embeddings
        if length > limit:
            raise UpsaError(
                f"The row that starts {pair[0][:40]!r} has {length:,} tokens and the meaning judge reads {limit:,}. "
                "Split it into sentences, or leave out --meaning."
            )
        return length


@cache
def load_judge(config: TrainerConfig, name: str = MODEL) -> Judge:
    """Return the judge, loaded once in a process."""
    from lightning_upsa.models.devices import device_of

    return EntailmentJudge(name, device_of(config))


def score_meaning(sources: Sequence[str], outputs: Sequence[str], judge: Judge) -> dict[str, np.ndarray]:
    """Return 0 or 100 a row: `meaning_kept` is entailment both ways, `contradicted` is contradiction either way."""
    forward = list(zip(sources, outputs, strict=True))
    backward = [(output, source) for source, output in forward]
    asked = list(dict.fromkeys(pair for pair in forward + backward if pair[0] != pair[1]))
    verdicts = dict(zip(asked, judge(asked), strict=True)) if asked else {}
    # (2, rows). Identical texts were never asked about: each entails the other.
    labels = np.array([[verdicts.get(pair, "entailment") for pair in way] for way in (forward, backward)], dtype=str)
    return {
        "meaning_kept": 100.0 * (labels == "entailment").all(axis=0),
        "contradicted": 100.0 * (labels == "contradiction").any(axis=0),
    }


def score_entailed(sources: Sequence[str], outputs: Sequence[str], judge: Judge) -> dict[str, np.ndarray]:
    """Return 100 for each row whose input entails its output, which may say less, and 0 for any other."""
    pairs = list(zip(sources, outputs, strict=True))
    asked = [pair for pair in pairs if pair[0] != pair[1]]
    verdicts = dict(zip(asked, judge(asked), strict=True)) if asked else {}
    return {"entailed": np.array([100.0 * (verdicts.get(pair, "entailment") == "entailment") for pair in pairs])}
