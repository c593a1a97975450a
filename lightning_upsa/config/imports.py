"""Import the user's own code, which a config names by import path."""

import pkgutil
import re
import sys
from collections.abc import Iterable
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lightning_upsa.errors import Unavailable


def import_object(path: str) -> Any:
    """Return what `module.name` stands for. A module that is not installed is looked for in the current directory."""
    try:
        top = path.replace(":", ".").partition(".")[0]
        if top not in sys.modules and not find_spec(top) and (Path(f"{top}.py").is_file() or Path(top).is_dir()):
            sys.path.append(str(Path.cwd()))  # last, so that nothing there hides an installed package
            invalidate_caches()
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        advice = "put its module in the current directory or on PYTHONPATH"
        raise Unavailable(f"cannot import {path} ({error}): {advice}") from None


def module_sources(paths: Iterable[str]) -> list[str]:
    """Return the source code of the imported modules that the import paths point into."""
    modules = (sys.modules.get(re.split(r"[.:](?=\w+$)", path)[0]) for path in sorted(paths))
    return [Path(file).read_text("utf-8") for module in modules if (file := getattr(module, "__file__", None))]
