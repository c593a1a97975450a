"""Name the recipe behind a stored search, which holds the values of its settings but not their config's name."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.loading import conf_folder, flatten_settings, known_settings, read_layer
from lightning_upsa.config.methods import WORD_SEARCH, method_that_reads
from lightning_upsa.config.tasks import built_in_tasks
from lightning_upsa.storage.runs.run import Run

SECTIONS = {"task", "method", "effort", "seed", "keep", "objective", "edits", "search", "consensus"}


def recipe_name(inputs: Mapping[str, Any]) -> str:
    """Return the nearest shipped recipe and what differs from it, such as `upsa-tuned with search.steps=20`."""
    if inputs["task"] not in built_in_tasks():
        return f"{inputs['task']} (your own task) with method={inputs['method']}"
    name = _nearest(inputs)
    changed = _assignments(_changes(inputs, _shipped()[name]))
    return f"{name} with {', '.join(changed)}" if changed else name


def recipe_flags(inputs: Mapping[str, Any], run: Run) -> list[str]:
    """Return the flags that give a stored search's settings in its run, guide aside."""
    if inputs["task"] not in built_in_tasks():
        return ["--config", "CONFIG", "--task", inputs["task"], "--method", inputs["method"]]
    name = _nearest(inputs)
    # A report runs none of a user's code, so it leaves out the section of any task of theirs.
    stored = (known_settings(read_layer(layer), (), inputs["task"])[0] for layer in run.settings)
    changed = _changes(inputs, resolve(*stored, name))
    return ["--config", name, *(word for pair in _assignments(changed) for word in ("--set", pair))]


def _nearest(inputs: Mapping[str, Any]) -> str:
    def distance(name: str) -> tuple[bool, bool, int]:
        config = _shipped()[name]
        # A task's own config also holds the settings of its word search.
        suits = config.method == inputs["method"] or (inputs["method"] == WORD_SEARCH and name == config.task)
        return config.task != inputs["task"], not suits, len(_changes(inputs, config))

    return min(_shipped(), key=distance)


def _changes(inputs: Mapping[str, Any], config: Config) -> dict[str, Any]:
    """Return the stored settings that differ from the config's, among those that both have and the method reads."""
    sections = {*SECTIONS, config.task}
    stored = flatten_settings({key: value for key, value in inputs.items() if key in sections})
    own = flatten_settings(config.model_dump(mode="json", include=sections))
    searched = config.model_copy(update={"method": inputs["method"]})
    changed = {key: value for key, value in stored.items() if key in own and value != own[key]}
    return {key: value for key, value in changed.items() if not method_that_reads(key, searched)}


def _assignments(settings: Mapping[str, Any]) -> list[str]:
    return [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in settings.items()]


@cache
def _shipped() -> dict[str, Config]:
    """Return the shipped recipes by name."""
    names = sorted(path.stem for path in conf_folder().glob("*.yaml"))
    return {name: resolve(name) for name in names if "task" in read_layer(name)}  # the others are sizes
