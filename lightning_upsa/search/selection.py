"""Choose a sentence's results from its trajectories."""

import math
from collections.abc import Sequence

from lightning_upsa.config.search import SearchConfig
from lightning_upsa.search.trajectory import Trajectory, Visit
from lightning_upsa.text.bleu import sentence_bleu
from lightning_upsa.text.tokens import is_unchanged

FAR = 55  # the self-BLEU under which CGMH takes a sample


def chain_result(trajectory: Trajectory, config: SearchConfig) -> Visit:
    """Return the state that `search.result` picks: the best, the last, or the first that is far from the input."""
    visits = trajectory.visits
    if config.result == "first":
        return next((visit for visit in visits if sentence_bleu(visit.text, [trajectory.source]) < FAR), visits[-1])
    return visits[-1] if config.result == "last" else max(visits, key=lambda visit: _merit(visit, trajectory.source))


def rank_visits(trajectories: Sequence[Trajectory], config: SearchConfig) -> list[Visit]:
    """Return the chains' results, and the other states that score below the best of those, best first."""
    first = trajectories[0].visits[0]
    # A chain that is judged by its last state is free to wander through bad ones.
    floor = first.score if config.result != "best" else -math.inf

    def merit(visit: Visit) -> tuple[bool, float]:
        return _merit(visit, first.text)

    results = [chain_result(trajectory, config) for trajectory in trajectories]
    best = max(map(merit, results))
    others = [v for trajectory in trajectories for v in trajectory.visits if v.score > floor and merit(v) < best]
    return sorted(results + others, key=merit, reverse=True)


def _merit(visit: Visit, source: str) -> tuple[bool, float]:
    """Return a sort key by which any change beats none, and then the higher score wins."""
    return not is_unchanged(source, visit.text), visit.score
