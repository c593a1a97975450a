"""Measure a request's work against the server's limits. The unit is one sentence at the standard effort."""

import math
from dataclasses import dataclass
from typing import Any

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.efforts import Effort
from lightning_upsa.errors import UpsaError
from lightning_upsa.tasks.base import Task

WEIGHTS: dict[Effort, float] = {"quick": 0.25, "distilled": 1, "standard": 1, "best": 2}


class OverLimit(UpsaError):
    """The request is well formed, but over a limit."""


@dataclass(frozen=True)
class Limits:
    """The most that the server accepts: a body's bytes, waiting requests, work, and effort."""

    bytes: int = 100_000
    waiting: int = 128
    work: int = 300
    text_work: int = 30  # a text is never cut, so this bounds the wait for a turn
    effort: Effort = "best"

    def allows(self, effort: Effort) -> bool:
        """Return whether a request may have that effort."""
        return WEIGHTS[effort] <= WEIGHTS[self.effort]


def costs(task: type[Task], texts: list[str], options: dict[str, Any], config: Config, limits: Limits) -> list[float]:
    """Return the work of each text, if the limits allow it. `config` holds what the options leave open."""
    searches = task.name == config.task and not config.uses_writer  # which is as cheap as the quick writer
    effort: Effort = options["effort"] or ("quick" if searches else config.effort)
    if not limits.allows(effort):
        raise UpsaError(f"effort cannot be {effort} on this server: ask for {limits.effort}, or raise --max-effort")
    given = {key: options[key] for key in task.Options.arguments() if options[key] is not None}
    request_config = resolve(config, {task.name: given})
    sizes = [task.work(text, getattr(request_config, task.name)) for text in texts]
    work = [max(size, 1) * WEIGHTS[effort] * (options["n"] + 1) / 2 for size in sizes]
    if (most := max(work, default=0)) > limits.text_work:
        raise OverLimit(
            f"text {work.index(most)} is {math.ceil(most):,} sentences of work, and one may be {limits.text_work:,}: "
            "split it, lower n or effort, or raise --max-text-work"
        )
    if sum(work) > limits.work:
        raise OverLimit(
            f"the request is {math.ceil(sum(work)):,} sentences of work, and one may be {limits.work:,}: "
            "send fewer texts, lower n or effort, or raise --max-work"
        )
    return work
