"""A cache of earlier commands' corrections, so that an unchanged paragraph needs no model."""

import hashlib
import json
import logging
import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lightning_upsa.config import Config
from lightning_upsa.errors import Unavailable
from lightning_upsa.storage.revisions import cached_commit, pin_revision
from lightning_upsa.storage.runs.default import CRITIC, QUICK_WRITER, WRITER, adapter_stage, base_model_name
from lightning_upsa.storage.runs.run import Run, cache_run, code_version
from lightning_upsa.tasks.pipeline.results import Result

log = logging.getLogger(__name__)

LIFETIME = 90 * 24 * 3600  # seconds
LIBRARIES = ("torch", "transformers", "peft", "wordfreq", "lemminflect", "regex")


def location() -> Path:
    """Return the path of the cache's SQLite file."""
    return cache_run("corrections").path / "results.sqlite"


class Cache:
    """Stores results by their text and by all else that decides them. It never imports torch."""

    def __init__(self, run: Run | None, config: Config) -> None:
        self.settings, self.remote = json.dumps(_settings(run, config), sort_keys=True), bool(config.endpoint.url)
        self.works = True

    def get(self, texts: Sequence[str]) -> dict[str, list[Result]]:
        """Return the stored results of those texts that have any."""
        keys = {self._key(text): text for text in texts}
        rows = self._run(
            "SELECT key, results FROM results WHERE key IN (SELECT value FROM json_each(?))", [[json.dumps([*keys])]]
        )
        return {keys[key]: [Result(**{"text": keys[key]} | one) for one in json.loads(found)] for key, found in rows}

    def put(self, results: dict[str, list[Result]]) -> None:
        """Store each text's results, and delete the entries that have expired."""
        rows = [
            (
                self._key(text),
                json.dumps([vars(one) | ({"text": one} if one != text else {}) for one in found]),
                time.time(),
            )
            for text, found in results.items()
            if not (self.remote and found[0].skipped)  # an endpoint may answer next time
        ]
        self._run("DELETE FROM results WHERE time < ?", [[time.time() - LIFETIME]])
        self._run("REPLACE INTO results VALUES (?, ?, ?)", rows)

    def _key(self, text: str) -> str:
        return hashlib.sha256(json.dumps([self.settings, text]).encode()).hexdigest()

    def _run(self, statement: str, rows: Sequence[Sequence[Any]]) -> list[Any]:
        """Return what a statement yields when it is run for each of `rows`. A failure turns the cache off."""
        try:
            if self.works:
                (path := location()).touch(0o600)  # it holds the user's text
                with closing(sqlite3.connect(path, timeout=30)) as store, store:
                    store.execute("CREATE TABLE IF NOT EXISTS results (key PRIMARY KEY, results, time)")
                    store.execute("CREATE INDEX IF NOT EXISTS age ON results (time)")
                    return [found for row in rows for found in store.execute(statement, row)]
        except (OSError, sqlite3.Error, Unavailable) as error:
            self.works = False
            log.warning("All is checked anew, since the cache fails (%s). Delete it, or pass --no-cache.", error)
        return []


def _settings(run: Run | None, config: Config) -> list[Any]:
    """Return the settings, the code, the ids of the adapters and the run's stages, and the models' revisions."""
    settings = config.model_dump(mode="json")
    settings["trainer"] = {key: value for key, value in settings["trainer"].items() if key != "progress"}
    stages = [path.read_text() for path in sorted(run.path.glob("*/current.json"))] if run else []
    bases = []
    for kind in (WRITER, QUICK_WRITER, CRITIC):
        with suppress(Unavailable):  # the pipeline reports it, if it needs that one
            stages.append((stage := adapter_stage(run, kind)).id)
            bases.append(base_model_name(stage))
    names = [name for section in ("writer", "critic", "models", "vectors") for name in settings[section].values()]
    local = [Path(name) for name in names if isinstance(name, str) and name and os.path.exists(name)]  # noqa: PTH110
    times = [[str(file), file.stat().st_mtime_ns] for path in local for file in sorted(path.glob("*")) or [path]]
    commits = [
        cached_commit(pin_revision(name, config.revisions)) for name in (*bases, *names) if isinstance(name, str)
    ]
    return [settings, code_version(), stages, times, commits, [version(name) for name in LIBRARIES]]
