"""How much work a request is, and how much the operator allows. The unit is one sentence at the standard effort."""

import math
from dataclasses import dataclass
from typing import Any

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.efforts import Effort
from lightning_upsa.config.tasks import Task
from lightning_upsa.errors import UpsaError
from lightning_upsa.text.sentences import sentence_spans

WEIGHTS: dict[Effort, float] = {"quick": 0.25, "distilled": 1, "standard": 1, "best": 2}
SENTENCE = 150  # the characters that count as one
READ, WRITTEN = 2000, 20  # the characters of a text, and the words of its summary, that count as one


class TooMuch(UpsaError):
    """The request is well formed, but over a limit."""


@dataclass(frozen=True)
class Limits:
    bytes: int = 100_000
    waiting: int = 128
    work: int = 300
    text_work: int = 30  # a text is never cut, so this bounds the wait for a turn
    effort: Effort = "best"

    def allows(self, effort: Effort) -> bool:
        """Return whether a request may have that effort."""
        return WEIGHTS[effort] <= WEIGHTS[self.effort]


def costs(task: Task, texts: list[str], options: dict[str, Any], config: Config, limits: Limits) -> list[float]:
    """The work of each text, if the limits allow it. `config` holds what the options leave open."""
    effort: Effort = options.get("effort") or (config.effort if config.judged else "quick")  # a word search is as cheap
    if not limits.allows(effort):
        raise UpsaError(f"effort cannot be {effort} on this server: ask for {limits.effort}, or raise --max-effort")
    if task == "summarize":
        words = config.summarize.words if options["words"] is None else options["words"]
        size = resolve({"summarize.words": words}).summarize.size
        sizes = [len(text) / READ + min(size(count := len(text.split())), count) / WRITTEN for text in texts]
    else:
        sizes = [max(len(sentence_spans(text)), len(text) / SENTENCE) for text in texts]
    found = [max(size, 1) * WEIGHTS[effort] * (options["n"] + 1) / 2 for size in sizes]
    if (most := max(found, default=0)) > limits.text_work:
        raise TooMuch(
            f"text {found.index(most)} is {math.ceil(most):,} sentences of work, and one may be {limits.text_work:,}: "
            "split it, lower n or effort, or raise --max-text-work"
        )
    if sum(found) > limits.work:
        raise TooMuch(
            f"the request is {math.ceil(sum(found)):,} sentences of work, and one may be {limits.work:,}: "
            "send fewer texts, lower n or effort, or raise --max-work"
        )
    return found
