"""Say which extra to install, where a job needs a library that the default does not."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from lightning_upsa.errors import Unavailable

EXTRAS = {  # those of pyproject.toml, with the modules that each brings
    "train": (
        *("pytorch_lightning", "lightning_fabric", "datasets", "pyarrow", "torchmetrics", "wandb"),
        *("nltk", "rake_nltk", "numba"),
    ),
    "report": ("matplotlib", "wandb_workspaces"),
    "tables": ("openpyxl", "pyarrow"),
    "documents": ("docutils", "polib", "pylatexenc", "pysubs2"),
    "endpoint": ("openai",),
    "serve": ("fastapi", "starlette", "uvicorn"),
    "simplify": ("spacy",),
}


def require(extra: str, job: str) -> None:
    """Refuse a job, before any time is spent on it, if its extra is not installed."""
    if not all(map(find_spec, EXTRAS[extra])):
        raise _missing(extra, job)


@contextmanager
def explaining_imports(job: str = "this") -> Iterator[None]:
    """Turn the failed import of an extra's library into the line that says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if extra := next((extra for extra, modules in EXTRAS.items() if library in modules), None):
            raise _missing(extra, job) from None
        raise


def _missing(extra: str, job: str) -> Unavailable:
    return Unavailable(f'{job} needs the extra `{extra}`: run `pip install "lightning_upsa[{extra}]"`')
