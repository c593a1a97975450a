"""Import the user's own code, which a config names by import path."""

import pkgutil
import sys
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
