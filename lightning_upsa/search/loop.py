"""The search loop. It knows no task, file, logger or Trainer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from lightning_upsa.objective.objective import Objective
from lightning_upsa.search import sampling
from lightning_upsa.search.acceptance import Rule, Sampling
from lightning_upsa.search.edits import Edit
from lightning_upsa.search.pruning import Pruning
from lightning_upsa.search.starts import Start
from lightning_upsa.states.candidates import Candidates
from lightning_upsa.states.noise import Noise
from lightning_upsa.states.states import States
from lightning_upsa.text.styles import PROSE, Style

INPUT, START = -1, -2


@dataclass(frozen=True)
class Recipe:
    objective: Objective
    edits: Sequence[Edit]
    odds: Sequence[float]  # how often each edit is tried
    rule: Rule
    steps: int
    start: Start | None = None
    greedy: bool = False  # take a step's best candidate, where others draw one
    style: Style = PROSE


@dataclass(frozen=True)
class Moves:
    """The rows that a step changed, as single candidates."""

    candidates: Candidates
    scores: Tensor  # (M, 1, terms)
    acceptance: Tensor  # (M, 1)


@dataclass(frozen=True)
class Step:
    index: int  # 0 for the two that come first: every row "moves" to its input, and then to its start if it has one
    kinds: Tensor  # (B,): the edit that each row tried, or INPUT or START
    idle: Tensor  # the rows that accepted a word in its own place
    moves: Moves | None


def search(states: States, recipe: Recipe, noise: Noise, pruning: Pruning | None = None) -> Iterator[Step]:
    """Run every row for `recipe.steps` steps. With no `pruning`, every candidate is scored in full."""
    objective = recipe.objective
    objective.prepare(states.sources)
    inputs = Candidates.staying(states)
    scores, none = objective(inputs), inputs.rows[:0]
    fitness, current = objective.fitness(inputs, scores)[:, 0], objective.acceptance(inputs, scores)[:, 0]
    yield Step(0, torch.full_like(inputs.rows, INPUT), none, Moves(inputs, scores, current[:, None]))

    def take(moves: Moves | None) -> Moves | None:
        nonlocal states, fitness, current
        if moves is not None:
            moved = moves.candidates
            states = states.moved(moved.rows, moved.tokens[:, 0], moved.origin[:, 0])
            fitness = fitness.index_copy(0, moved.rows, objective.fitness(moved, moves.scores)[:, 0])
            current = current.index_copy(0, moved.rows, moves.acceptance[:, 0])
        return moves

    if recipe.start is not None:
        starts = recipe.start(states, objective, noise)
        anything = torch.where(starts.valid[:, 0], torch.finfo(current.dtype).min, torch.inf)
        yield Step(
            0, torch.full_like(inputs.rows, START), none, take(_accept(starts, objective(starts), objective, anything))
        )

    shares = fitness.new_tensor(recipe.odds).cumsum(0) / sum(recipe.odds)
    for step in range(recipe.steps):
        draws = noise.at(step)
        kinds = torch.bucketize(draws.uniform("edit"), shares[:-1])
        least = recipe.rule.least_gain(step / recipe.steps, kinds, draws.uniform("accept"))
        idle, moves = none, None
        drawn = None
        if isinstance(recipe.rule, Sampling):
            odds = dict(zip(recipe.edits, recipe.odds, strict=True))
            if proposed := sampling.propose(states, objective, odds, step, kinds, draws, exact=pruning is None):
                drawn, ratios = proposed
                scores, least = objective(drawn), least.index_add(0, drawn.rows, -recipe.rule.temperature * ratios)
        elif pool := _propose(states, recipe, step, kinds, draws, pruning, fitness + least):
            drawn, scores = _draw(*pool, recipe, draws)
        if drawn is not None:
            idle, moves = drawn.rows[drawn.unchanged[:, 0]], take(_accept(drawn, scores, objective, current + least))
        yield Step(step + 1, kinds, idle, moves)


def _propose(
    states: States, recipe: Recipe, step: int, kinds: Tensor, draws: Noise, pruning: Pruning | None, bar: Tensor
) -> tuple[Candidates, Tensor] | None:
    """Every edit's candidates as one list, with their cheap scores. `bar` is the ln F that each row would accept."""
    objective, singles, cheap = recipe.objective, [], []
    for kind, edit in enumerate(recipe.edits):
        rows = (kinds == kind).nonzero().squeeze(1)
        if not len(rows):
            continue
        candidates = edit.propose(states, rows, step, draws[rows])
        scores, guessed = objective.estimate(candidates)
        estimates = objective.total(scores).masked_fill(~candidates.valid, -torch.inf)
        kept = estimates.isfinite()
        if pruning is not None:
            needed = bar[candidates.rows, None] * objective.scale(candidates)
            gumbel = _luck(candidates, recipe, draws)
            kept = pruning.keep(candidates, estimates, gumbel, needed if guessed else needed - torch.inf)
        r, c = kept.nonzero(as_tuple=True)
        singles.append(candidates.take(r, c))
        cheap.append(scores[r, c, None])
    return (Candidates.concat(singles), torch.cat(cheap)) if any(map(len, cheap)) else None


def _draw(pool: Candidates, cheap: Tensor, recipe: Recipe, draws: Noise) -> tuple[Candidates, Tensor]:
    """Score the list in one batch, and draw one candidate for each row in proportion to the objective."""
    scores = recipe.objective.refine(pool, cheap)
    noisy = (recipe.objective.choice(pool, scores) + _luck(pool, recipe, draws))[:, 0]
    order = noisy.argsort(descending=True, stable=True)
    rank = torch.full_like(draws.keys, len(order))
    rank.scatter_reduce_(0, pool.rows[order], torch.arange(len(order), device=order.device), "amin")
    winners = order[rank[rank < len(order)]]
    return pool.take(winners), scores[winners]


def _luck(candidates: Candidates, recipe: Recipe, draws: Noise) -> Tensor:
    return draws[candidates.rows].gumbel("candidate", candidates.keys) * (not recipe.greedy)


def _accept(drawn: Candidates, scores: Tensor, objective: Objective, bar: Tensor) -> Moves | None:
    changed = (~drawn.unchanged[:, 0]).nonzero().squeeze(1)
    if not len(changed):
        return None
    drawn, scores = drawn.take(changed), scores[changed]
    acceptance = objective.acceptance(drawn, scores)
    passed = (acceptance[:, 0] >= bar[drawn.rows]).nonzero().squeeze(1)
    return Moves(drawn.take(passed), scores[passed], acceptance[passed]) if len(passed) else None
