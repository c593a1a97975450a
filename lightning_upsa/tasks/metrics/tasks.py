"""What each task's outputs are scored by, and which trivial outputs they are set beside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lightning_upsa.config import Config
from lightning_upsa.storage.tables import Benchmark
from lightning_upsa.tasks.metrics import bleu, gleu, perplexity, rouge, sari
from lightning_upsa.tasks.metrics.meaning import Judge, score_entailed, score_meaning
from lightning_upsa.tasks.metrics.paraphrase import score_rows
from lightning_upsa.tasks.metrics.pooled import Pooled, Scores
from lightning_upsa.text.english.keywords import Wanted
from lightning_upsa.text.english.readability import counts, reading_grade
from lightning_upsa.text.styles import Headline
from lightning_upsa.text.tokens import tokenize


@dataclass(frozen=True)
class Metrics:
    score: Callable[[Benchmark, Sequence[str]], Scores]
    main: tuple[str, ...]  # those by which systems are compared
    signature: str
    judge: Callable[[Sequence[str], Sequence[str], Judge], dict[str, np.ndarray]] = score_meaning
    baselines: Callable[[Benchmark, Config], dict[str, list[str]]] = lambda pairs, _: {"copy": pairs.sources}


def _paraphrases(pairs: Benchmark, outputs: Sequence[str]) -> Scores:
    return {**score_rows(pairs.sources, outputs, pairs.references)}


def _summaries(pairs: Benchmark, outputs: Sequence[str]) -> Scores:
    return {**rouge.rouge(outputs, pairs.references, "fmeasure", ("rouge1", "rouge2", "rougeL")), **_words(outputs)}


def _leads(pairs: Benchmark, config: Config) -> dict[str, list[str]]:
    sentences = [source.split() for source in pairs.sources]  # as published, so a comma counts as a word
    return {"lead": [" ".join(words[: config.summarize.size(len(words))]) for words in sentences]}


def _simplifications(pairs: Benchmark, outputs: Sequence[str]) -> Scores:
    grade = Pooled(np.array([counts(tokenize(text).words) for text in outputs], float), lambda c: reading_grade(*c.T))
    score = sari.sari(pairs.sources, outputs, pairs.references)
    return {"sari": score, "grade": grade, **_words(outputs), **_untouched(pairs, outputs)}


def _corrections(pairs: Benchmark, outputs: Sequence[str]) -> Scores:
    return {"gleu": gleu.gleu(pairs.sources, outputs, pairs.references), **_untouched(pairs, outputs)}


def _compositions(pairs: Benchmark, outputs: Sequence[str]) -> Scores:
    def held(source: str, text: str) -> float:
        wanted = Wanted(source)
        return 100 - 100 * len(wanted.missing(text)) / max(len(wanted.keywords), 1)

    covered = np.array([*map(held, pairs.sources, outputs)])
    return {
        "corpus_bleu": bleu.corpus_bleu(outputs, pairs.references),
        "perplexity": perplexity.perplexity(outputs),
        "keywords": covered,
        "all_keywords": 100.0 * (covered == 100),
        **_words(outputs),
    }


def _words(outputs: Sequence[str]) -> Scores:
    return {"words": np.array([len(Headline().read(text).tokens) for text in outputs], float)}


def _untouched(pairs: Benchmark, outputs: Sequence[str]) -> Scores:
    return {
        "untouched": np.array([100.0 * (a.split() == b.split()) for a, b in zip(pairs.sources, outputs, strict=True)])
    }


METRICS = {
    "paraphrase": Metrics(_paraphrases, ("ibleu", "ibleu_08"), f"{bleu.SIGNATURE}|{rouge.SIGNATURE}-recall"),
    "summarize": Metrics(_summaries, ("rouge1",), f"{rouge.SIGNATURE}-f1", score_entailed, _leads),
    "simplify": Metrics(_simplifications, ("sari",), sari.SIGNATURE, score_entailed),
    "correct": Metrics(_corrections, ("gleu",), gleu.SIGNATURE),
    "compose": Metrics(
        _compositions,
        ("perplexity",),
        f"perplexity:{perplexity.MODEL}|{bleu.CORPUS_SIGNATURE}",
        baselines=lambda pairs, _: {"copy": pairs.sources, "real": [texts[0] for texts in pairs.references]},
    ),
}
