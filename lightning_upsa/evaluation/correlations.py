"""Rescore unguided trajectories with a guide at each k: the thesis's Tables 4.2 and 4.3 and its Figure 4.2."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from lightning_upsa.config.search import GUIDES, GuideConfig
from lightning_upsa.models.loading.models import Models
from lightning_upsa.objective.guides import CHUNK, TERMS, mix
from lightning_upsa.search.dynamics import bleu_and_ibleu, spearman
from lightning_upsa.search.phrases import sentence_candidates
from lightning_upsa.search.statistics import CORRELATED_ROWS
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States
from lightning_upsa.storage.tables import Benchmark, chunks
from lightning_upsa.tasks.pipeline.pipeline import Pipeline
from lightning_upsa.text.tokens import Sentence, tokenize

PLOTTED = 500


@dataclass(frozen=True)
class VisitedStates:
    """Every state that some unguided searches visited, with its score, BLEU and iBLEU."""

    pairs: list[tuple[Sentence, Sentence]]  # the input and the state
    totals: Tensor
    bleu: np.ndarray
    ibleu: np.ndarray

    @classmethod
    def search(cls, pipeline: Pipeline, benchmark: Benchmark) -> Self:
        """Search the benchmark's first rows, and return the states that were visited."""
        sources = benchmark.sources[:CORRELATED_ROWS]
        pools = pipeline.pools(sources)
        visits = [(row, v) for row, text in enumerate(sources) for c in pools[text].trajectories for v in c.visits]
        scores = np.array(
            [bleu_and_ibleu(visit.text, benchmark.sources[row], benchmark.references[row]) for row, visit in visits]
        )
        pairs = [(tokenize(benchmark.sources[row]), tokenize(visit.text)) for row, visit in visits]
        return cls(pairs, torch.tensor([visit.total for _, visit in visits]), *scores.T)

    @torch.inference_mode()
    def guide_scores(self, models: Models, config: GuideConfig) -> Tensor:
        """Return the guide's log score, ln g, for each state."""
        guide, parts = TERMS[GUIDES[config.kind].model](models.guide(config.kind)[1], config), []
        for pairs in chunks(self.pairs, CHUNK):
            guide.prepare(sources := Sources.encode([source for source, _ in pairs], models.vocabulary, models.device))
            rows = torch.arange(len(pairs), device=models.device)
            parts.append(
                guide(sentence_candidates(States.initial(sources), rows, [[state.words] for _, state in pairs]))[:, 0]
            )
        return torch.cat(parts).cpu()

    def correlations(self, guide: Tensor, ks: Sequence[float], how: str) -> list[dict[str, float | None]]:
        """Return, for each k, the Spearman correlation of the mixed score with BLEU and with iBLEU."""
        mixed = [mix(self.totals, guide, k, how).numpy() for k in ks]
        return [{"spearman_bleu": spearman(x, self.bleu), "spearman_ibleu": spearman(x, self.ibleu)} for x in mixed]

    def scatter(self, guide: Tensor, k: float, how: str) -> dict[str, Any]:
        """Return the columns of a scatter plot: a sample of the states, with their quality and their log scores."""
        rows = np.random.default_rng(0).permutation(len(guide))[:PLOTTED]
        scores = {"original": self.totals, "guide": guide, "mixed": mix(self.totals, guide, k, how)}
        columns = {"bleu": self.bleu, "ibleu": self.ibleu} | {name: x.double().numpy() for name, x in scores.items()}
        return {name: column[rows].round(3).tolist() for name, column in columns.items()}
