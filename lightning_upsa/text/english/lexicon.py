"""lemminflect's dictionary of word forms."""

from functools import cache
from importlib import import_module
from types import ModuleType


@cache
def lexicon() -> ModuleType:
    """Return lemminflect. It is imported on first use, since it brings in spaCy, and so torch, if they are there."""
    return import_module("lemminflect")
