"""From a sentence's trajectories to its results."""

from collections.abc import Sequence

from lightning_upsa.config.schema import SearchConfig
from lightning_upsa.search.trajectory import Trajectory, Visit


def result(trajectory: Trajectory, config: SearchConfig) -> Visit:
    visits = trajectory.visits
    return visits[-1] if config.result == "last" else max(visits[1:] or visits, key=lambda visit: visit.score)


def ranked(trajectories: Sequence[Trajectory], config: SearchConfig) -> list[Visit]:
    """The chains' results, best first, and then the other states that beat the input and fall short of those."""
    results = sorted((result(trajectory, config) for trajectory in trajectories), key=lambda visit: -visit.score)
    floor = trajectories[0].visits[0].score
    others = [
        visit for trajectory in trajectories for visit in trajectory.visits if floor < visit.score < results[0].score
    ]
    return sorted(results + others, key=lambda visit: -visit.score)
