"""Load a guide from a Lightning checkpoint, without Lightning. Only tensors and plain values are unpickled."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import torch

from lightning_upsa.config.imports import import_object, module_sources
from lightning_upsa.config.search import GUIDES, GuideKind
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.models.seq2seq import WordTransformer
from lightning_upsa.models.stored import Stored

ENTRY = "lightning_upsa"  # a checkpoint's key for its `Description`
NETWORKS: dict[str, type[Stored]] = {"regressor": Regressor, "seq2seq": WordTransformer}  # by config section
SCRIPTS = ("__main__", "__mp_main__")  # what a module is called while it runs as a script


class Description(TypedDict):
    """What a checkpoint holds besides its weights, so that it loads with no run and no hub."""

    kind: str
    arguments: dict[str, Any]  # the network's
    vocabulary: dict[str, list[Any]] | None
    subclass: str | None  # the import path of a module that does not score as its network does


class CheckpointGuide(NamedTuple):
    """A guide's model as loaded from a checkpoint. `id` is a hash of the file and of any subclass's module."""

    kind: GuideKind
    id: str
    model: Any
    forms: list[str] | None  # the words that its token ids stand for, unless it has a tokenizer of its own


def load_guide(path: Path, allowed: Sequence[str]) -> CheckpointGuide:
    """Return the frozen guide in a checkpoint. A subclass's code is imported only if `allowed` names it."""
    if not path.is_file():
        raise UpsaError(f"there is no checkpoint at {path}: give a .ckpt file that a Trainer wrote")
    try:
        checkpoint = torch.load(path, "cpu", weights_only=True)
        described = checkpoint[ENTRY]
        kind, subclass, vocabulary = described["kind"], described["subclass"], described["vocabulary"]
        section, forms = GUIDES[kind].model, vocabulary and vocabulary["forms"]
        if not subclass:
            with torch.random.fork_rng(devices=[]):
                model = NETWORKS[section](**described["arguments"])
            model.load_state_dict(checkpoint["state_dict"])
    except Exception:  # a damaged file may fail in any way
        raise UpsaError(
            f"{path} is no checkpoint of a ValueRegressor or a Seq2Seq, or holds more than tensors and plain values: "
            "give one whose hyperparameters are primitives"
        ) from None
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    if subclass:
        name = _allowed_name(path, str(subclass), allowed)
        model = _load_as(name, path)
        digest.update("".join(module_sources([name])).encode())  # so that no stored search outlives that code
    return CheckpointGuide(kind, digest.hexdigest()[:12], model.eval().requires_grad_(False), forms)


def _allowed_name(path: Path, subclass: str, allowed: Sequence[str]) -> str:
    """Return the entry of `allowed` for a checkpoint's class. One that a script defined may now be in any module."""
    module, _, name = subclass.partition(".")
    for entry in allowed:
        if entry == subclass or (module in SCRIPTS and entry.endswith(f".{name}")):
            return entry
    flag = f"'allow=[MODULE.{name}]', with its module's name" if module in SCRIPTS else f"'allow=[{subclass}]'"
    raise UpsaError(f"{path} scores with the code of {subclass}: if you trust it, add --set {flag}")


def _load_as(name: str, path: Path) -> Any:
    """Return the checkpoint as an instance of the class with the import path `name`."""
    subclass = import_object(name)
    try:
        # Lightning would otherwise call whichever function the checkpoint names as its instantiator.
        return subclass.load_from_checkpoint(path, "cpu", weights_only=True, _instantiator=None)
    except UpsaError:
        raise
    except Exception as error:  # the class may have changed in any way
        raise UpsaError(f"{path} does not load as a {name} ({error!r:.160}): give the class that wrote it") from None
