"""Pin hub models to revisions. Wherever a model is named, `NAME@REVISION` asks for one."""

from collections.abc import Iterable
from contextlib import suppress
from os.path import exists
from pathlib import Path
from typing import Any

from lightning_upsa.config import Config


def split_revision(model: str) -> tuple[str, str | None]:
    """Return the name and the revision, if there is one. A folder's name is taken whole."""
    name, _, revision = model.partition("@")
    return (name, revision) if revision and not exists(model) else (model, None)  # noqa: PTH110


def pin_revision(model: str, revisions: Iterable[str]) -> str:
    """Return the last of `revisions` that is for this model, or else the model as it was named."""
    name, _ = split_revision(model)
    return {split_revision(pin)[0]: pin for pin in revisions}.get(name, model)


def pinned_section(config: Config, section: str) -> Any:
    """Return a section of the config, with its `model`, if it has one, pinned to the configured revision."""
    settings = getattr(config, section)
    model = getattr(settings, "model", None)
    return settings.model_copy(update={"model": pin_revision(model, config.revisions)}) if model else settings


def cached_commit(model: str) -> str | None:
    """Return the commit that the model last stood for on this machine, without asking the hub."""
    from huggingface_hub import try_to_load_from_cache

    name, revision = split_revision(model)
    with suppress(ValueError):  # a folder's path need not be a valid name
        if isinstance(path := try_to_load_from_cache(name, "config.json", revision=revision), str):
            return Path(path).parent.name
    return None
