"""Convert what earlier releases stored to today's form on reading. No file changes, so no fingerprint does."""

from collections.abc import Mapping
from typing import Any

from lightning_upsa.config.loading import CASES, flatten_settings
from lightning_upsa.config.methods import WORD_SEARCH, WRITER
from lightning_upsa.config.retired import CONSTANTS, GONE


def settings(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the content of a run's config.yaml in today's form."""
    if "recipe" not in stored:
        return stored
    old = flatten_settings(stored)
    # A run for paraphrases used the writer even if it stored no effort.
    task, method = _task_and_method(old, writes=bool(old.get("effort")) or old["recipe"] == "paraphrase")
    new = {key: value for key, value in old.items() if key != "recipe" and not _is_retired(key, value)}
    new |= {"task": task, "method": method, "effort": old.get("effort") or "standard"}
    if method in ("cgmh", "mcts", "latent", "vae"):
        new["search.rule"] = "annealing"  # these now have their rule in their name
    cases = {
        case: {key.partition(".")[2]: new.pop(key) for key in [*new] if key.startswith(f"{case}.")} for case in CASES
    }
    return new | cases


def inputs(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a stage's inputs.json in today's form."""
    if "recipe" not in stored:
        return stored
    task, method = _task_and_method(flatten_settings(stored), writes=bool(stored.get("effort")))
    return {key: value for key, value in stored.items() if key != "recipe"} | {"task": task, "method": method}


def summary(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a stage's summary.json in today's form. Earlier rounds lacked some `merit` scores."""
    for one in stored.get("rounds", ()):
        for mode in one.keys() & {"search", "direct"}:
            for scores in (one[mode], one[mode]["against"]):
                scores.setdefault("merit", None)
    return stored


def _task_and_method(old: Mapping[str, Any], writes: bool) -> tuple[str, str]:
    """Return the task and the method that an old recipe, effort, guide and rule implied."""
    recipe = old["recipe"]
    if recipe == "learned" or "." in recipe:
        return "paraphrase", recipe
    if recipe != "upsa":
        return recipe, WRITER if writes and not old.get("guide.beams") else WORD_SEARCH
    match old.get("search.rule"):
        case "tree":
            return "paraphrase", "mcts"
        case "latent":
            return "paraphrase", "vae" if old["search.steps"] == 1 else "latent"
        case "sampling" if not old["objective.diversity"]:
            return "paraphrase", "cgmh"
    return "paraphrase", "adversarial" if old.get("guide.kind") == "adversary" else "upsa"


def _is_retired(key: str, value: Any) -> bool:
    """Return whether a setting was removed, or became a constant with this same value."""
    case, _, rest = key.partition(".")
    key = rest if case in CASES else key
    return key in GONE or (key in CONSTANTS and CONSTANTS[key] == value)
