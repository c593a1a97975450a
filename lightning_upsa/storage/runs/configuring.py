"""Build the config of one command or call from a run's settings and the user's."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.loading import Layer, base_layers, differences, read_layer, usual_settings
from lightning_upsa.config.methods import PARAPHRASE_METHODS, WORD_SEARCH, WRITER, method_that_reads
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.runs.run import Run

log = logging.getLogger(__name__)

WITH_NO_RUN = ("pretrained", "paraphrase")


def configure(run: Run | None, layers: Sequence[Layer], task: str | None = None, warn: bool = True) -> Config:
    """Return the user's `layers` on top of a run's settings, or of those for no run, for a `task`.

    With `warn`, the settings among them that the method ignores are logged.
    """
    if run:
        _ = run.lm  # complain now, before the wait for torch
    base = stored_settings(run, layers) if run else WITH_NO_RUN
    under = base_layers(base, layers, task)
    config = resolve(*under, *layers)
    if config.method in PARAPHRASE_METHODS and (task or config.task) != "paraphrase":
        raise UpsaError(f"the {config.method} method only paraphrases: set method={WRITER} or {WORD_SEARCH}")
    if task and config.task != task:
        raise UpsaError(f"the config is for `upsa {config.task}`: use that verb, or leave the config's task out")
    _check_trusted(config.code - resolve({"tasks": config.tasks}, *under[len(base) :], *layers).code, config)
    if warn:
        _warn_of_ignored(config, under)
    return config


def stored_settings(run: Run, layers: Sequence[Layer]) -> list[Layer]:
    """Return a run's settings, with any custom task that it names. `layers` must name or allow that task."""
    if not (tasks := run.tasks):
        return run.settings
    own = resolve(*({key: one[key] for key in ("tasks", "allow") if key in one} for one in map(read_layer, layers)))
    _check_trusted({*tasks} - {*own.tasks}, own)
    return [*run.settings, {"tasks": tasks}]


def configure_for_trajectories(run: Run, layers: Sequence[Layer]) -> Config:
    """Return the config for a verb that needs trajectories, with the word search in place of the writer method."""
    if not configure(run, layers, warn=False).uses_writer:
        return configure(run, layers)
    log.info("The %s method leaves no trajectories, so this verb works on the %s method.", WRITER, WORD_SEARCH)
    return configure(run, [*layers, {"method": WORD_SEARCH}])


def configure_request(config: Config, n: int, keep: Iterable[str], settings: Mapping[str, Any]) -> Config:
    """Return the config with the arguments of one request. A None among `settings` is ignored."""
    given = {key: value for key, value in settings.items() if value is not None}
    for key in given:
        if other := method_that_reads(key, config):
            raise UpsaError(f"the {config.method} method has no use for {key}: leave it out, or set method={other}")
    config = resolve(config, given, {"keep": [*config.keep, *keep], "search.chains": max(config.search.chains, n)})
    if config.effort == "distilled" and config.task != "paraphrase":
        raise UpsaError(f"a distilled writer only paraphrases: for {config.task}, use --effort standard or quick")
    return config


def _check_trusted(paths: set[str], config: Config) -> None:
    """Raise an error if any of the import paths is missing from `config.allow`."""
    if unknown := sorted(paths - set(config.allow)):
        raise UpsaError(
            f"the run's settings would run code from {unknown[0]}: "
            f"if you trust it, add --set 'allow=[{', '.join([*config.allow, *unknown])}]'"
        )


def _warn_of_ignored(config: Config, under: Sequence[Layer]) -> None:
    """Warn of the user's settings that the method ignores. A run's own and the shipped ones are exempt."""
    own = differences(config, resolve(*under))
    own &= differences(config, resolve(*under, usual_settings(config)))
    others = {key: other for key in sorted(own) if (other := method_that_reads(key, config))}
    for other in sorted(set(others.values())):
        keys = ", ".join(key for key in others if others[key] == other)
        log.warning("The %s method ignores %s. To make that count, set method=%s.", config.method, keys, other)
