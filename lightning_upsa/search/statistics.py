"""Statistics of a search: acceptance, escapes, the objective by step, and its correlation with BLEU."""

from collections import Counter
from collections.abc import Sequence
from operator import add
from typing import Any

from lightning_upsa.search.dynamics import bleu_and_ibleu, count_escapes, spearman
from lightning_upsa.search.trajectory import Trajectory

CORRELATED_ROWS = 1000  # as in the thesis


class Statistics:
    """Running totals, so that the trajectories themselves need not be kept."""

    def __init__(self, steps: int) -> None:
        self.chains = self.escapes = self.scored = 0
        self.tried: Counter[str] = Counter()
        self.changed: Counter[str] = Counter()
        self.idle: Counter[str] = Counter()
        self.changes_at = [0] * (steps + 1)
        self.gain_at = [0.0] * (steps + 1)
        self.points: list[tuple[float, float, float]] = []  # a state's score, BLEU and iBLEU

    def add(self, trajectory: Trajectory, references: Sequence[str] | None = None) -> None:
        """Count one trajectory. With `references`, also keep its states' BLEU and iBLEU for the correlations."""
        visits = trajectory.visits
        self.chains += 1
        self.escapes += count_escapes([visit.total for visit in visits])
        self.scored += trajectory.scored
        self.tried.update(trajectory.tried)
        self.idle.update(trajectory.idle)
        self.changed.update(visit.edit for visit in visits if visit.step)
        for before, visit in zip([0.0, *(visit.total for visit in visits)], visits, strict=False):
            self.changes_at[visit.step] += visit.step > 0
            self.gain_at[visit.step] += visit.total - before
        if references:
            self.points += [
                (visit.score, *bleu_and_ibleu(visit.text, trajectory.source, references)) for visit in visits
            ]

    def merge(self, other: dict[str, Any]) -> None:
        """Add the totals in the `vars` of another `Statistics`, which may have been through JSON."""
        for name, value in other.items():
            own = getattr(self, name)
            if isinstance(own, Counter):
                own.update(value)
            else:
                setattr(self, name, [*map(add, own, value)] if name.endswith("_at") else own + value)

    @property
    def objective(self) -> float:
        """Return the chains' mean ln F after the last step."""
        return sum(self.gain_at) / max(self.chains, 1)

    def by_step(self) -> list[dict[str, float]]:
        """Return the share of chains that changed in each step, and their mean ln F after it."""
        rows, total, chains = [], 0.0, max(self.chains, 1)
        for step, (changes, gain) in enumerate(zip(self.changes_at, self.gain_at, strict=True)):
            total += gain
            rows.append({"step": step, "step_acceptance": changes / chains, "step_score": total / chains})
        return rows

    def summary(self) -> dict[str, float]:
        """Return the acceptance rates, escapes, candidates scored and any correlations, by name."""
        steps = max(self.tried.total(), 1)
        figures: dict[str, float | None] = {
            "acceptance": self.changed.total() / steps,
            "acceptance_with_idle": (self.changed.total() + self.idle.total()) / steps,
            **{f"acceptance_{edit}": self.changed[edit] / tries for edit, tries in self.tried.items() if tries},
            "escapes_per_100_steps": 100 * self.escapes / steps,
            "scored_candidates": self.scored / max(self.chains, 1),
        }
        if self.points:
            scores, bleus, ibleus = zip(*self.points, strict=True)
            figures |= {"spearman_bleu": spearman(scores, bleus), "spearman_ibleu": spearman(scores, ibleus)}
        return {name: value for name, value in figures.items() if value is not None}
