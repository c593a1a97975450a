"""What the critic knows of a source and a candidate: a few numbers, from three small models and a dictionary."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from torch import Tensor

from lightning_upsa.english.wording import differences, real_words
from lightning_upsa.models.encoder import Encoder
from lightning_upsa.models.entailment import Entailment
from lightning_upsa.scorers.causal import CausalScorer

Pair = tuple[str, str]
Values = dict[str, float]


@dataclass(frozen=True)
class Signals:
    encoder: Encoder
    scorer: CausalScorer
    entailment: Entailment | None  # the costliest

    def __call__(self, pairs: Sequence[Pair]) -> list[Values]:
        if not pairs:
            return []
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        kinds = [map(_wording, pairs), self._likeness(texts, pairs), self._fluency(texts, pairs)]
        kinds += [_entailed(self.entailment, pairs)] if self.entailment else []
        return [{k: float(v) for part in parts for k, v in part.items()} for parts in zip(*kinds, strict=True)]

    def _likeness(self, texts: list[str], pairs: Sequence[Pair]) -> Iterator[Values]:
        vectors = dict(zip(texts, zip(*self.encoder(texts), strict=True), strict=True))
        for source, text in pairs:
            (old, olds), (new, news) = vectors[source], vectors[text]
            cosines = olds @ news.T
            yield {
                "distance": math.log(1.02 - float(old @ new)),
                "unmatched_old": _unmatched(cosines),
                "unmatched_new": _unmatched(cosines.T),
            }

    def _fluency(self, texts: list[str], pairs: Sequence[Pair]) -> Iterator[Values]:
        lines = [line[: self.scorer.limit] for line in self.scorer.pieces(texts)]
        readings = self.scorer.reader.read(lines, [None] * len(lines), keep=False)
        scores = {text: reading.scores for text, reading in zip(texts, readings, strict=True)}
        for source, text in pairs:
            old, new = scores[source], scores[text]
            yield {
                "fluency": float(new.mean()),
                "fluency_gain": float((new.mean() - old.mean()).clamp(-1.5, 1.5)),
                "fluency_loss": float((old.sum() - new.sum()).clamp(0, 20)),
            }


def _unmatched(cosines: Tensor) -> float:
    """How far the pieces of one text are from their best matches in the other."""
    return math.log1p(float((0.8 - cosines.amax(1)).clamp(min=0).sum())) if cosines.numel() else 0.0


def _entailed(model: Entailment, pairs: Sequence[Pair]) -> Iterator[Values]:
    verdicts = model([*pairs, *(pair[::-1] for pair in pairs)])
    odds = (verdicts[:, 0] - verdicts[:, 1:].logsumexp(1)).clamp(min=-3).view(2, -1)
    for forwards, backwards in odds.T.tolist():
        yield {"entails": forwards, "entailed": backwards, "entailment": min(forwards, backwards)}


def _wording(pair: Pair) -> Values:
    old, new = (len(real_words(text)) + 1 for text in pair)
    return differences(*pair) | {"length": math.log(old), "growth": math.log(new / old), "lower": pair[0].islower()}
