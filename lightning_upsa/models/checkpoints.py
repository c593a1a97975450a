"""Load a guide from a Lightning checkpoint, without Lightning. Only tensors and plain values are unpickled."""

import hashlib
import pkgutil
from collections.abc import Container
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import torch

from lightning_upsa.config.search import GUIDES, GuideKind
from lightning_upsa.errors import UpsaError
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.models.seq2seq import WordTransformer
from lightning_upsa.models.stored import Stored

ENTRY = "lightning_upsa"  # a checkpoint's key for its `Description`
NETWORKS: dict[str, type[Stored]] = {"regressor": Regressor, "seq2seq": WordTransformer}  # by config section


class Description(TypedDict):
    """What a checkpoint holds besides its weights, so that it loads with no run and no hub."""

    kind: str
    arguments: dict[str, Any]  # the network's
    vocabulary: dict[str, list[Any]] | None
    subclass: str | None  # the import path of a module that does not score as its network does


class CheckpointGuide(NamedTuple):
    """A guide's model as loaded from a checkpoint. `id` is a hash of the file."""

    kind: GuideKind
    id: str
    model: Any
    forms: list[str] | None  # the words that its token ids stand for, unless it has a tokenizer of its own


def load_guide(path: Path, allowed: Container[str]) -> CheckpointGuide:
    """Return the frozen guide in a checkpoint. A subclass's code is imported only if `allowed` names it."""
    if not path.is_file():
        raise UpsaError(f"there is no checkpoint at {path}: give a .ckpt file that a Trainer wrote")
    try:
        checkpoint = torch.load(path, "cpu", weights_only=True)
        described = checkpoint[ENTRY]
        kind, subclass, vocabulary = described["kind"], described["subclass"], described["vocabulary"]
        section = GUIDES[kind].model
        if not subclass:
            with torch.random.fork_rng(devices=[]):
                model = NETWORKS[section](**described["arguments"])
            model.load_state_dict(checkpoint["state_dict"])
    except Exception:  # a damaged file may fail in any way
        raise UpsaError(
            f"{path} is no checkpoint of a ValueRegressor or a Seq2Seq, or holds more than tensors and plain values: "
            "give one whose hyperparameters are primitives"
        ) from None
    if subclass:
        model = _subclass(path, subclass, allowed).load_from_checkpoint(path, "cpu", weights_only=True)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    return CheckpointGuide(kind, digest, model.eval().requires_grad_(False), vocabulary and vocabulary["forms"])


def _subclass(path: Path, name: str, allowed: Container[str]) -> Any:
    """Return the class with the import path `name`, if the user has allowed it."""
    if name not in allowed:
        raise UpsaError(f"{path} scores with the code of {name}: if you trust it, add --set 'allow=[{name}]'")
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        raise UpsaError(f"{name} cannot be imported: define that class in a module on PYTHONPATH") from None
