"""Rescore unguided trajectories with a guide at each k: the thesis's Tables 4.2 and 4.3 and its Figure 4.2."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from lightning_upsa.config.search import GuideConfig
from lightning_upsa.files import Benchmark
from lightning_upsa.metrics.dynamics import measures, spearman
from lightning_upsa.objective.guides import CHUNK, load_guide, mix
from lightning_upsa.rewriting.engine import Engine
from lightning_upsa.runs.run import Stage
from lightning_upsa.search.starts import whole
from lightning_upsa.search.statistics import CORRELATED_ROWS
from lightning_upsa.search.trajectory import Trajectory
from lightning_upsa.states.sources import Sources
from lightning_upsa.states.states import States
from lightning_upsa.text.tokens import Sentence, tokenize
from lightning_upsa.text.vocabulary import Vocabulary

PLOTTED = 500


@dataclass(frozen=True)
class Visited:
    """Every state of some unguided searches."""

    vocabulary: Vocabulary
    pairs: list[tuple[Sentence, Sentence]]  # the input and the state
    totals: Tensor
    bleu: np.ndarray
    ibleu: np.ndarray

    @classmethod
    def search(cls, engine: Engine, benchmark: Benchmark) -> Self:
        found: dict[int, list[Trajectory]] = {}
        engine.search(benchmark.sources[:CORRELATED_ROWS], found.__setitem__)
        visits = [(row, visit) for row in sorted(found) for chain in found[row] for visit in chain.visits]
        scores = np.array(
            [measures(visit.text, benchmark.sources[row], benchmark.references[row]) for row, visit in visits]
        )
        pairs = [(tokenize(benchmark.sources[row]), tokenize(visit.text)) for row, visit in visits]
        return cls(engine.module.vocabulary, pairs, torch.tensor([visit.total for _, visit in visits]), *scores.T)

    @torch.inference_mode()
    def guide_scores(self, stage: Stage, config: GuideConfig) -> Tensor:
        """ln g for each state."""
        guide, parts = load_guide(stage.path, config), []
        for first in range(0, len(self.pairs), CHUNK):
            pairs = self.pairs[first : first + CHUNK]
            sources = Sources.encode([source for source, _ in pairs], self.vocabulary)
            tokens = sources.tensor(
                [self.vocabulary.encode_against(state.words, source.words) for source, state in pairs]
            )
            guide.prepare(sources)
            parts.append(guide(whole(States.initial(sources), tokens, sources.lengths > 0))[:, 0])
        return torch.cat(parts)

    def correlations(self, guide: Tensor, ks: Sequence[float], how: str) -> list[dict[str, float | None]]:
        mixed = [mix(self.totals, guide, k, how).numpy() for k in ks]
        return [{"spearman_bleu": spearman(x, self.bleu), "spearman_ibleu": spearman(x, self.ibleu)} for x in mixed]

    def scatter(self, guide: Tensor, k: float, how: str) -> dict[str, Any]:
        """A sample of the states, with the log of each score."""
        rows = np.random.default_rng(0).permutation(len(guide))[:PLOTTED]
        scores = {"original": self.totals, "guide": guide, "mixed": mix(self.totals, guide, k, how)}
        columns = {"bleu": self.bleu, "ibleu": self.ibleu} | {name: x.double().numpy() for name, x in scores.items()}
        return {name: column[rows].round(3).tolist() for name, column in columns.items()}
