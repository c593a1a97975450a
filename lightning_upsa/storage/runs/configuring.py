"""The settings of one command or call: a run's, then the user's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.efforts import NEW_WORK, Effort
from lightning_upsa.config.loading import Layer, differences, read_layer
from lightning_upsa.config.tasks import Task
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.runs.run import Run

PARAPHRASING = {  # the arguments that no other recipe for paraphrases takes
    "paraphrase.variety": "variety",
    "paraphrase.tone": "tone",
    "paraphrase.length": "length",
    "effort": "effort",
    "critic.min_confidence": "confidence",
    "writer.model": "writer",
    "endpoint.url": "endpoint",
}
SEARCHING = ("search", "objective", "edits", "models", "vectors")  # the sections of a search over words
WRITING = {  # the keys among them, and among the tasks' own, that hold with a writer too
    *("search.batch_size", "search.shard", "search.by_sentence", "correct.dialect", "compose.ordered", "compose.exact"),
    *("summarize.words", "summarize.style", "summarize.max_words", "simplify.grade", "simplify.allow_omissions"),
    *("objective.extra", "edits.extra"),
}


def configure(run: Run | None, layers: Sequence[Layer], task: Task | None = None) -> Config:
    """The user's `layers` on top of a run's settings, or of those for no run, with a recipe for `task`."""
    if run:
        _ = run.lm  # complain now, before the wait for torch
    base: Sequence[Layer] = run.settings if run else ["pretrained", "paraphrase", NEW_WORK]
    config = resolve(*base, *layers)
    if task and config.task != task:
        config = resolve(*base, task, *layers)
        if config.task != task:
            raise UpsaError(f"the config's recipe is for `upsa {config.task}`: use that verb, or leave the recipe out")
    if unknown := sorted(config.code - resolve(*layers).code - set(config.allow)):
        raise UpsaError(
            f"the run's settings would run code from {unknown[0]}: "
            f"if you trust it, add --set 'allow=[{', '.join(unknown)}]'"
        )
    named = any("effort" in read_layer(layer) for layer in layers)
    return config if named else resolve(config, {"effort": _effort(config, base)})


def _effort(config: Config, base: Sequence[Layer]) -> Effort | None:
    """Return the effort of a user who names none. One who tunes another task's search over words gets that search."""
    if config.task == "paraphrase":  # whose own search over words does not guard the meaning
        return config.effort or (NEW_WORK["effort"] if config.recipe == "paraphrase" else None)
    changed = differences(config, resolve(*base, config.task))
    if (own := resolve(*base)).task == config.task:  # a run's own tuning is not this request's
        changed &= differences(config, own)
    if any(key.partition(".")[0] in (*SEARCHING, config.task) for key in changed - WRITING):
        return None
    return NEW_WORK["effort"] if config.effort == "distilled" else config.effort


def requested(config: Config, n: int, keep: Iterable[str], settings: Mapping[str, Any]) -> Config:
    """With the arguments of one request. A None among `settings` is ignored."""
    given = {key: value for key, value in settings.items() if value is not None}
    name = next((PARAPHRASING[key] for key in given if key in PARAPHRASING), None)
    if name and config.task == "paraphrase" and config.recipe != "paraphrase":
        raise UpsaError(f"the {config.recipe} recipe has no {name}: use the config paraphrase, or leave it out")
    config = resolve(config, given, {"keep": [*config.keep, *keep], "search.chains": max(config.search.chains, n)})
    if config.effort == "distilled" and config.task != "paraphrase":
        raise UpsaError(f"a distilled writer only paraphrases: to {config.task}, use --effort standard or quick")
    if not config.judged and config.critic.min_confidence is not None:
        raise UpsaError("a search over words has no critic to give a confidence: add --effort standard")
    if not config.judged and given.keys() & {"writer.model", "endpoint.url"}:
        raise UpsaError("a search over words has no writer: add --effort standard")
    return config
