"""A sweep and further rounds, as the tables of the thesis's chapter 4."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from lightning_upsa.reporting.tables import METRIC_NAMES, baselines, estimate, markdown_table

Result = Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[object]]

    def __str__(self) -> str:
        return f"{self.title}\n\n{markdown_table(self.header, self.rows)}"


def comparison(title: str, systems: Mapping[str, Result], baseline: str = "unguided") -> Table:
    """Systems that were each compared with one search, below that search and the trivial baseline."""
    first = next(iter(systems.values()))
    main = first.get("main", ["ibleu", "ibleu_08"])
    plain = [name for name in METRIC_NAMES if name in first and name not in main]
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
        *(METRIC_NAMES[name] for name in plain),
        *(x for name in main for x in (METRIC_NAMES[name], "gain")),
    ]
    judged = f", meaning judged on {first['meaning_rows']:,}" if "meaning_rows" in first else ""
    return Table(f"{title} ({first['rows']:,} rows{judged}; 95% intervals; gains are paired)", header, rows)


def variants_text(title: str, result: Result) -> str:
    table, variants = comparison(title, result["variants"], result["baseline"]), list(result["variants"].values())
    objectives = [variants[0]["objective"][1], *(variant["objective"][0] for variant in variants)]
    cells = [None] * (len(table.rows) - len(objectives)) + objectives
    rows = [[*row, cell] for row, cell in zip(table.rows, cells, strict=True)]
    return str(Table(table.title, [*table.header, "mean objective"], rows))


def sweep_tables(sweep: Result) -> list[Table]:
    guides = sweep["guides"]
    curves = [guide["valid"] for guide in guides.values()]

    def by_k(title: str, cell: Callable[[Result], object]) -> Table:
        rows = [[f"{points[0]['k']:g}", *map(cell, points)] for points in zip(*curves, strict=True)]
        return Table(f"{title} ({curves[0][0]['rows']:,} validation rows)", ["k", *guides], rows)

    def correlation(key: str) -> Callable[[Result], object]:
        return lambda point: None if point[key] is None else f"{point[key]:.3f}"

    def length(point: Result) -> str:
        return f"{100 * point['search']['acceptance']:.1f} ({100 * point['search']['acceptance_with_idle']:.1f})"

    def quality(point: Result) -> str:
        return f"{point['bleu']:.1f}; {estimate(point, 'ibleu').strip()}; {point['self_bleu']:.0f}"

    copy = curves[0][0]["copy"]
    return [
        comparison("Table 4.1: test results", {f"{kind}, k = {g['k']:g}": g["test"] for kind, g in guides.items()}),
        by_k(f"Figure 4.1: BLEU; iBLEU; self-BLEU. Copying scores {quality(copy)}", quality),
        by_k("Table 4.2: Spearman correlation of the objective with BLEU", correlation("spearman_bleu")),
        by_k("Table 4.3: Spearman correlation of the objective with iBLEU", correlation("spearman_ibleu")),
        by_k("Table 4.4: changes in 100 steps, and in brackets with a word replacing itself counted", length),
        by_k(
            "Table 4.5: escapes from local optima in 100 steps", lambda point: point["search"]["escapes_per_100_steps"]
        ),
    ]


def rounds_table(result: Result) -> Table:
    systems = {
        f"round {row['round']}, {mode}": row[mode]
        for mode in ("search", "direct")
        for row in result["rounds"]
        if mode in row
    }
    guide = result["guide"]
    start = ", starting from its beams" if guide["beams"] else ""
    return comparison(f"Rounds of the {guide['kind']} guide at k = {guide['k']:g}{start}, on validation pairs", systems)


def sweep_text(sweep: Result) -> str:
    return "\n\n".join(map(str, sweep_tables(sweep)))


def rounds_text(result: Result) -> str:
    return f"{rounds_table(result)}\n\nThe run now uses the guide of round {result['best']}."
