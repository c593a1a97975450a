"""Results as Markdown tables that also read well in a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

METRIC_NAMES = {
    "bleu": "BLEU",
    "self_bleu": "self-BLEU",
    "ibleu": "iBLEU 0.9",
    "ibleu_08": "iBLEU 0.8",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "sari": "SARI",
    "grade": "reading grade",
    "gleu": "GLEU",
    "perplexity": "perplexity",
    "corpus_bleu": "BLEU-4",
    "keywords": "keywords %",
    "all_keywords": "all keywords %",
    "words": "words",
    "untouched": "untouched %",
    "entailed": "entailed %",
    "unchanged": "unchanged %",
    "meaning_kept": "meaning kept %",
    "contradicted": "contradicted %",
}


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Return a table with padded columns. Floats get two decimals, and None is an empty cell."""
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def metric_names(result: Mapping[str, Any]) -> dict[str, str]:
    """Return the label of each metric in a result of `evaluate`. Those of a user's task come last, as they are."""
    return {key: METRIC_NAMES.get(key, key) for key in (*METRIC_NAMES, *result["intervals"]) if key in result}


def evaluation_table(result: Mapping[str, Any]) -> str:
    """Return the result of `evaluate` with a metric on each line, since a system on each would not fit a terminal."""
    others = (*baselines(result), "against", "difference")
    systems = {"outputs": result} | {name: result[name] for name in others if name in result}
    rows = [
        [label, *(estimate(scores, metric, signed=name == "difference") for name, scores in systems.items())]
        for metric, label in metric_names(result).items()
    ]
    notes = [f"Rows: {result['rows']:,}.", "Brackets hold 95% intervals."]
    if "meaning_rows" in result:
        notes.append(f"Meaning was judged on {result['meaning_rows']:,} of the rows.")
    if "difference" in result:
        notes.append("The difference is outputs minus against, paired by row.")
    main = result["main"][0]
    gains = [
        f"Paired gain in {METRIC_NAMES.get(main, main)} over {name}: {estimate(gain, main, signed=True).strip()}."
        for name, gain in result["over"].items()
    ]
    table = markdown_table(["metric", *systems], rows)
    return "\n".join([table, "", " ".join(notes), *gains, f"Signature: {result['signature']}"])


def baselines(result: Mapping[str, Any]) -> list[str]:
    """Return the names of the trivial baselines in a result of `evaluate`."""
    return result["baselines"]


def search_table(result: Mapping[str, Any]) -> str:
    """Return what `upsa search` prints: examples, the search's statistics, its scores and any guide's gain."""
    figures = markdown_table(["search", "value"], [[name, f"{value:.3f}"] for name, value in result["search"].items()])
    examples = "".join(f"   {source}\n-> {output}\n\n" for source, output in result["examples"])
    gain = f"\n\n{gain_table(result)}" if "gain" in result else ""
    return f"{examples}{figures}\n\n{evaluation_table(result)}\nOutputs: {result['outputs']}{gain}"


def gain_table(result: Mapping[str, Any]) -> str:
    """Return a guided search beside its baselines, and a sentence on whether the guide helped."""
    metrics = [metric for metric in dict.fromkeys([*result["main"], "self_bleu"]) if metric in result]
    names = metric_names(result)
    systems = {name: result[name] for name in (*baselines(result), "unguided")}
    systems |= {"guided": result, "gain": result["gain"]}
    rows = [[name, *(estimate(own, metric, name == "gain") for metric in metrics)] for name, own in systems.items()]

    def change(metric: str) -> str:
        low, high = result["gain"]["intervals"][metric]
        return f"{'raises' if low > 0 else 'lowers' if high < 0 else 'does not clearly change'} {names[metric]}"

    verdict = f"The {result['guide']['kind']} guide at k = {result['guide']['k']:g} {change(metrics[0])}."
    if "ibleu" in metrics and result["gain"]["ibleu"] > 0 and result["gain"]["intervals"]["self_bleu"][0] > 0:
        verdict += " It also copies more, which alone can raise iBLEU."
    note = f"The gain is guided minus unguided, paired over {result['rows']:,} rows, with its 95% interval."
    return f"{markdown_table(['system', *map(names.__getitem__, metrics)], rows)}\n\n{note}\n{verdict}"


def bench_table(result: Mapping[str, Any]) -> str:
    """Return what `upsa bench` prints for a run: each mode's speed, the profile and any quality scores."""
    speeds = result["sentences_per_second"]
    rows = [[mode, result["rows"][mode], speed, speed / speeds["plain"]] for mode, speed in speeds.items()]
    memory = f" Peak memory: {result['peak_memory_gb']:.1f} GB." if result["peak_memory_gb"] else ""
    parts = [
        markdown_table(["mode", "rows", "sentences/s", "times plain"], rows),
        f"{result['steps']} steps, a shortlist of {result['top_k']}. {result['hardware']}.{memory}",
        markdown_table(["default mode", "% of time"], [[name, 100 * x] for name, x in result["profile"].items()]),
        f"It multiplies at {result['gflops']:.0f} GFLOPS, which is {result['gflops'] / result['peak_gflops']:.0%} of "
        f"the {result['peak_gflops']:.0f} that large matrices reach here.\n"
        f"The language model trains on {result['training_tokens_per_second']:,.0f} tokens a second.\n"
        f"A first paraphrase from a cold start takes {result['cold_start_seconds']:.1f} s.",
    ]
    if "quality" in result:
        parts += ["The default mode's outputs, against the exact mode's:", evaluation_table(result["quality"])]
    return "\n\n".join(parts)


def checks_table(result: Mapping[str, Any]) -> str:
    """Return the outcome of each of `gpu-check`'s checks."""
    rows = [
        [name, "passed" if own["passed"] else "FAILED", own.get("agreement"), own.get("per_second")]
        for name, own in result["checks"].items()
    ]
    table = markdown_table(["check", "result", "share as on the CPU", "examples/s"], rows)
    return f"{table}\n\nDevice: {result['device']} ({result['device_name']}), with torch {result['torch']}."


def efforts_table(result: Mapping[str, Any]) -> str:
    """Return what `upsa bench` prints for the efforts: each one's time and memory beside the rival's."""
    keys = ("times_rival", "cold_start_seconds", "peak_memory_gb")
    rows = [
        [name, own["rows"], round(1000 * own["seconds_each"]), *map(own.get, keys), f"{own['share_of_peak']:.0%}"]
        for name, own in result["efforts"].items()
    ]
    header = ["system", "rows", "ms a text", "times the rival's", "cold start, s", "peak GB", "of peak arithmetic"]
    peaks = " and ".join(f"{rate / 1e9:.0f} billion {kind}" for kind, rate in result["peaks"].items())
    return f"{markdown_table(header, rows)}\n\n{result['hardware']}, with a peak of {peaks} operations a second."


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:z.2f}" if isinstance(value, float) else str(value)
    return " ".join(text.splitlines()).replace("|", r"\|")  # either would break the row


def estimate(scores: Mapping[str, Any], metric: str, signed: bool = False) -> str:
    """Return a metric's value and its interval, as `value [low, high]`."""
    low, high = scores["intervals"][metric]
    return f"{scores[metric]:{'+' if signed else ''}z6.2f} [{low:z.2f}, {high:z.2f}]"
