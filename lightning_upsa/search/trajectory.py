"""Record the states that a search visits, as text on the host."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import torch

from lightning_upsa.search.chains import Chains, Moves, Search, Step
from lightning_upsa.states.sources import Sources


@dataclass(frozen=True)
class Visit:
    """One state that a chain moved to."""

    step: int
    edit: str  # "input" for the first state, and "start" for a start other than the input
    position: int
    text: str
    terms: dict[str, float]  # each term's log score, before its weight
    total: float  # ln F, under the recipe's own objective
    score: float  # what the acceptance rule saw: the same, unless a guide was mixed in


@dataclass
class Trajectory:
    """One chain's distinct states, in order. The counts are by edit."""

    visits: list[Visit] = field(default_factory=list)
    tried: dict[str, int] = field(default_factory=dict)
    idle: dict[str, int] = field(default_factory=dict)  # steps in which a word replaced itself
    scored: int = 0  # candidates that were scored in full

    @property
    def source(self) -> str:
        """Return the input's text."""
        return self.visits[0].text


def record(chains: Chains) -> list[Trajectory]:
    """Run a search to its end, and return one trajectory for each row."""
    sources, search = chains.states.sources, chains.search
    names = [edit.kind for edit in search.edits]
    trajectories = [Trajectory() for _ in sources.sentences]
    tried = sources.tokens.new_zeros(len(trajectories), len(names))
    idle = torch.zeros_like(tried)
    for step in chains:
        if step.index:
            tried[torch.arange(len(tried), device=tried.device), step.kinds] += 1
            idle[step.idle, step.kinds[step.idle]] += 1
        if step.moves is not None:
            for row, visit in _visits(step, step.moves, sources, search, [*names, "start", "input"]):
                trajectories[row].visits.append(visit)
    for trajectory, tries, idles in zip(trajectories, tried.tolist(), idle.tolist(), strict=True):
        trajectory.tried, trajectory.idle = dict(zip(names, tries, strict=True)), dict(zip(names, idles, strict=True))
    for trajectory, scored in zip(trajectories, chains.scored.tolist(), strict=True):
        trajectory.scored = scored
    return trajectories


def _visits(
    step: Step, moves: Moves, sources: Sources, search: Search, edits: list[str]
) -> Iterable[tuple[int, Visit]]:
    """Yield the row and the `Visit` of each move in a step."""
    moved, objective = moves.candidates, search.objective
    columns = (
        moved.start,
        moved.tokens,
        moved.origin,
        moves.scores,
        objective.fitness(moved, moves.scores),
        moves.acceptance,
    )
    for row, kind, start, tokens, origin, scores, total, score in zip(
        moved.rows.tolist(),
        step.kinds[moved.rows].tolist(),
        *(column[:, 0].tolist() for column in columns),
        strict=True,
    ):
        text = sources.text(row, sources.words(row, tokens), origin)
        yield (
            row,
            Visit(step.index, edits[kind], start, text, dict(zip(objective.names, scores, strict=True)), total, score),
        )
