"""What the examples share: their arguments, their data files and the command."""

import gzip
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from lightning_upsa import UpsaError


def arguments(name: str, description: str, *files: str) -> Namespace:
    """Return an example's arguments, once its data folder is seen to hold the split and the other `files`."""
    parser = ArgumentParser(f"python -m examples.{name}", description=description)
    parser.add_argument("data", type=Path, help="the folder of the files that examples/README.md lists")
    parser.add_argument("--run", default=f"runs/{name}", help="where the models and the outputs go")
    parser.add_argument("--split", choices=["valid", "test"], default="test", help="which pairs to score")
    parser.add_argument("--rows", type=int, default=500, help="how many of them")
    given = parser.parse_args()
    if missing := [file for file in (f"{given.split}.tsv", *files) if not (given.data / file).is_file()]:
        sys.exit(f"{given.data} has no {missing[0]}: examples/README.md lists the files to put there")
    return given


def lines(path: str | Path) -> list[str]:
    """Return the lines of a text file, which may be gzipped."""
    if not Path(path).is_file():
        raise UpsaError(f"there is no data file {str(path)!r}: examples/README.md lists the files and the commands")
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        return [line.rstrip("\n") for line in file]


def pairs(path: str | Path) -> list[list[str]]:
    """Return the rows below the header of a TSV file that has two columns."""
    return [line.split("\t") for line in lines(path)[1:]]


def upsa(*words: object) -> None:
    """Run the command, and stop if it fails."""
    if status := subprocess.call([sys.executable, "-m", "lightning_upsa", *map(str, words)]):
        sys.exit(status)
