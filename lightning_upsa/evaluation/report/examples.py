"""Tables of a search's example rows, which are those whose trajectories were kept."""

from collections.abc import Mapping

from lightning_upsa.evaluation.report.thesis import Result, Table
from lightning_upsa.text.diff import Piece, diff


def examples_table(search: Result, unguided: Mapping[str, str] | None = None) -> Table:
    """Return the first inputs, outputs and references, with the outputs that `unguided` has for those inputs."""
    rows: list[list[object]] = []
    for shown in search["trajectories"]:
        source = shown["visits"][0]["text"]
        baseline = [unguided.get(source)] if unguided else []
        rows.append([source, shown["output"], *baseline, " | ".join(shown["references"])])
    header = ["input", "output", *(["unguided"] if unguided else []), "references"]
    return Table(f"The first {len(rows)} rows", header, rows)


def edits(shown: Result) -> list[tuple[Result, list[Piece]]]:
    """Return each visit of a trajectory, with its difference from the one before."""
    visits = shown["visits"]
    befores = [visits[0], *visits[:-1]]
    return [(visit, diff(before["text"], visit["text"])) for before, visit in zip(befores, visits, strict=True)]


def trajectories_table(search: Result) -> Table:
    """Return a row for each visit of each kept trajectory."""
    rows: list[list[object]] = [
        [number, visit["step"], visit["edit"], _format_diff(pieces), visit["total"], visit["score"]]
        for number, shown in enumerate(search["trajectories"], start=1)
        for visit, pieces in edits(shown)
    ]
    return Table("Trajectories", ["example", "step", "edit", "text", "ln F", "score"], rows)


def _format_diff(pieces: list[Piece]) -> str:
    """Return a diff in the notation of `git diff --word-diff`."""
    return "".join(p.kept + (p.removed and f"[-{p.removed}-]") + (p.added and f"{{+{p.added}+}}") for p in pieces)
