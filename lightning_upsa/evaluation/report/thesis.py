"""A sweep and further rounds, as the tables of the thesis's chapter 4."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lightning_upsa.evaluation.report import published
from lightning_upsa.evaluation.report.tables import baselines, estimate, markdown_table, metric_names

Result = Mapping[str, Any]
EQUAL = "at_equal_self_bleu"


@dataclass(frozen=True)
class Table:
    """A titled table, which prints as Markdown."""

    title: str
    header: list[str]
    rows: list[list[object]]

    def with_column(self, name: str, last: Sequence[object]) -> "Table":
        """Return the table with a further column, whose last cells are `last`. An empty column is left out."""
        if all(cell is None for cell in last):
            return self
        cells = [*[None] * (len(self.rows) - len(last)), *last]
        return Table(self.title, [*self.header, name], [[*row, c] for row, c in zip(self.rows, cells, strict=True)])

    def __str__(self) -> str:
        return f"{self.title}\n\n{markdown_table(self.header, self.rows)}"


def comparison(title: str, systems: Mapping[str, Result], baseline: str = "unguided") -> Table:
    """Return a table of systems that were each compared with one search, below it and the trivial baseline."""
    first = next(iter(systems.values()))
    main = first["main"]
    labels = metric_names(first)
    plain = [name for name in labels if name not in main]
    rows: list[list[object]] = []
    for name, scores in {
        **{name: first[name] for name in baselines(first)},
        baseline: first["against"],
        **systems,
    }.items():
        row: list[object] = [name, *(scores[metric] for metric in plain)]
        for metric in main:
            gain = estimate(scores["difference"], metric, signed=True).strip() if "difference" in scores else None
            row += [estimate(scores, metric).strip(), gain]
        rows.append(row)
    header = [
        "system",
        *(labels[name] for name in plain),
        *(x for name in main for x in (labels[name], "gain")),
    ]
    judged = f", meaning judged on {first['meaning_rows']:,}" if "meaning_rows" in first else ""
    return Table(f"{title} ({first['rows']:,} rows{judged}; 95% intervals; gains are paired)", header, rows)


def variants_table(result: Result) -> Table:
    """Return each variant of a comparison against its first."""
    table, variants = (
        comparison(result["title"], result["variants"], result["baseline"]),
        list(result["variants"].values()),
    )
    for name, key in (("mean objective", "objective"), ("scored candidates", "scored")):
        table = table.with_column(name, [variants[0][key][1], *(variant[key][0] for variant in variants)])
    if any(EQUAL in variant for variant in variants):
        table = table.with_column("gain at equal self-BLEU", [None, *map(_equal_gain, variants)])
    return table


def _equal_gain(variant: Result) -> str:
    if EQUAL not in variant:
        return "on the curve"
    found = variant[EQUAL]
    return "{:+.2f} [{:.2f}, {:.2f}]".format(found["gain"], *found["interval"]) if found else "beyond the curve"


def sweep_tables(sweep: Result) -> list[Table]:
    """Return the test results, then the figures at each k on the validation rows."""
    guides = sweep["guides"]
    curves = [guide["valid"] for guide in guides.values()]

    def by_k(title: str, cell: Callable[[Result], object]) -> Table:
        rows = [[f"{points[0]['k']:g}", *map(cell, points)] for points in zip(*curves, strict=True)]
        table = Table(f"{title} ({curves[0][0]['rows']:,} validation rows)", ["k", *guides], rows)
        for kind in guides if sweep["mix"] == "sum" else ():
            cells = [published.at(title.partition(":")[0], kind, point["k"]) for point in curves[0]]
            table = table.with_column(f"{kind}, in the thesis on Quora", cells)
        return table

    def correlation(key: str) -> Callable[[Result], object]:
        return lambda point: None if point[key] is None else f"{point[key]:.3f}"

    def changes(point: Result) -> str:
        return f"{100 * point['search']['acceptance']:.1f} ({100 * point['search']['acceptance_with_idle']:.1f})"

    def quality(point: Result) -> str:
        return f"{point['bleu']:.1f}; {estimate(point, 'ibleu').strip()}; {point['self_bleu']:.0f}"

    copy = curves[0][0]["copy"]
    tested = comparison("Table 4.1: test results", {f"{kind}, k = {g['k']:g}": g["test"] for kind, g in guides.items()})
    for name, scores in published.SCORES.items() if sweep["mix"] == "sum" else ():
        tested = tested.with_column(
            f"{name}, in the thesis on Quora", [scores.get(kind) for kind in ("unguided", *guides)]
        )
    return [
        tested,
        by_k(f"Figure 4.1: BLEU; iBLEU; self-BLEU. Copying scores {quality(copy)}", quality),
        by_k("Table 4.2: Spearman correlation of the objective with BLEU", correlation("spearman_bleu")),
        by_k("Table 4.3: Spearman correlation of the objective with iBLEU", correlation("spearman_ibleu")),
        by_k("Table 4.4: changes in 100 steps, and in brackets with a word replacing itself counted", changes),
        by_k(
            "Table 4.5: escapes from local optima in 100 steps", lambda point: point["search"]["escapes_per_100_steps"]
        ),
    ]


def rounds_table(result: Result) -> Table:
    """Return each round against the unguided search."""
    systems = {
        f"round {row['round']}, {mode}": row[mode]
        for mode in ("search", "direct")
        for row in result["rounds"]
        if mode in row
    }
    guide = result["guide"]
    start = ", starting from its beams" if guide["beams"] else ""
    table = comparison(
        f"Rounds of the {guide['kind']} guide at k = {guide['k']:g}{start}, on validation pairs", systems
    )
    unguided = result["rounds"][0]["search"]["against"]
    return table.with_column("merit", [scores["merit"] for scores in (unguided, *systems.values())])


def sweep_text(sweep: Result) -> str:
    """Return a sweep's tables for a terminal."""
    return "\n\n".join(map(str, sweep_tables(sweep)))


def rounds_text(result: Result) -> str:
    """Return the rounds' table for a terminal, and which round was kept."""
    return f"{rounds_table(result)}\n\nThe run now uses the guide of round {result['best']}."
