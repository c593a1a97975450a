"""The verb that grows a labelled file."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lightning_upsa.cli.options import (
    AnyRun,
    Configs,
    Efforts,
    Endpoint,
    Keep,
    MinConfidence,
    Seed,
    Sets,
    Writer,
    layers,
    open_run_if_given,
    with_reading_flags,
)
from lightning_upsa.config.search import MOST_RESULTS
from lightning_upsa.storage.atomic import write_json, write_text
from lightning_upsa.storage.runs.configuring import configure_request
from lightning_upsa.storage.runs.lock import lock_folder
from lightning_upsa.storage.runs.run import read_json
from lightning_upsa.storage.tables import Reading
from lightning_upsa.storage.tables.writing import check_place
from lightning_upsa.training.machine import skip_spacy

if TYPE_CHECKING:
    from lightning_upsa.augment.drafting import Drafts
    from lightning_upsa.models.loading.models import Models

log = logging.getLogger(__name__)


@with_reading_flags
def augment(
    reading: Reading,
    input: Annotated[Path, Argument(help="Rasa YAML, CoNLL, JSON with spans, or a table with labels or tags.")],
    output: Annotated[Path, Option("--output", help="A file in the input's format.")],
    n: Annotated[
        int | None, Option("-n", min=1, max=MOST_RESULTS, help="The most new rows for each original. By default, 2.")
    ] = None,
    per_label: Annotated[int | None, Option("--per-label", min=1, help="Grow each label to so many rows.")] = None,
    effort: Efforts = None,
    seed: Seed = None,
    label: Annotated[str | None, Option("--label-column", help="The column of the label, or none.")] = None,
    copied: Annotated[
        list[str] | None, Option("--copy-column", help="A field that stays right in any wording. May be repeated.")
    ] = None,
    tag_names: Annotated[
        str, Option("--tag-names", metavar="O,B-PER,...", help="What the tags 0, 1 and so on stand for.")
    ] = "",
    offsets: Annotated[
        str | None, Option("--offsets", metavar="UNIT", help="What spans count: characters, utf-16 or utf-8.")
    ] = None,
    provenance: Annotated[
        bool, Option("--provenance/--no-provenance", help="Add the columns source_row and confidence to a table.")
    ] = True,
    keep: Keep = None,
    terms: Annotated[
        str | None, Option("--keep-column", help="A column of each row's terms to keep, between commas or semicolons.")
    ] = None,
    swap: Annotated[
        bool, Option("--swap-entities", help="Put in other values of the same type from the data.")
    ] = False,
    noise: Annotated[bool, Option("--noise", help="Add typing slips, and lose case and punctuation.")] = False,
    exclude: Annotated[
        list[Path] | None, Option("--exclude", help="Add no row that this file has. May be repeated.")
    ] = None,
    review: Annotated[
        Path | None, Option("--review", help="Also write an HTML page to review the new rows on.")
    ] = None,
    decisions: Annotated[
        Path | None, Option("--decisions", help="Write the rows that a review page saved, and draft none.")
    ] = None,
    evaluate: Annotated[
        Path | None, Option("--evaluate", help="Print what the new rows gain on this test set, and exclude it.")
    ] = None,
    min_confidence: MinConfidence = None,
    writer: Writer = None,
    endpoint: Endpoint = None,
    run: AnyRun = None,
    configs: Configs = None,
    sets: Sets = None,
) -> None:
    """Grow a labelled data set, and keep its annotations right."""
    from lightning_upsa.augment import evaluation
    from lightning_upsa.augment.formats import read_labelled, read_unlabelled
    from lightning_upsa.augment.formats.columns import Columns
    from lightning_upsa.augment.review import apply_decisions, initial_decisions, read_decisions, render_page

    directory, config = open_run_if_given(run, layers(configs, sets, {"seed": seed}), "paraphrase")
    asked = {
        "effort": effort,
        "critic.min_confidence": min_confidence,
        "writer.model": writer,
        "endpoint.url": endpoint,
    }
    config = configure_request(config, 1, keep or (), asked)
    names = [name.strip() for name in tag_names.split(",")] if tag_names else []
    columns = Columns(reading.column, label, terms, copied=copied or (), tag_names=names, offsets=offsets)
    data = read_labelled(input, reading, columns, provenance)
    for path, suffixes in ((output, data.suffixes), (review, (".html", ".htm"))):
        if path:
            check_place(path, filter(None, [input, evaluate, decisions, *(exclude or [])]), suffixes)
    other = replace(reading, sheet=None)
    test = read_labelled(evaluate, other, replace(columns, keep=None)).examples if evaluate else []
    if evaluate:
        evaluation.check(data.examples, test, str(evaluate))
    excluded = [*test, *(example for path in exclude or [] for example in read_unlabelled(path, other))]
    partial = output.with_name(f"{output.name}.upsa-partial")

    def models() -> "Models":
        skip_spacy()
        from lightning_upsa.models.loading.cache import ModelCache
        from lightning_upsa.models.loading.models import Models

        return Models(ModelCache(directory), config)

    saved = read_decisions(decisions, data.examples) if decisions else None
    with lock_folder(partial):
        if saved is None:
            loaded = models()
            from lightning_upsa.augment.growing import Growth, grow

            growth = Growth(n, per_label, swap, noise, excluded)
            added = grow(data, growth, loaded, lambda orders, most: _draft_in_shards(loaded, orders, most, partial))
        if review:  # before the decisions are applied, so that a bad edit can be mended on it
            write_text(review, render_page(input.name, data.examples, saved or initial_decisions(data.examples, added)))
        if saved:
            added = apply_decisions(saved, data, excluded)
        data.write(output, added)
    shutil.rmtree(partial, ignore_errors=True)
    log.info("Wrote %d originals and %d new rows to %s.", len(data.examples), len(added), output)
    if evaluate:
        from lightning_upsa.evaluation.report.tables import markdown_table

        encoder = models().encoder
        rows = evaluation.gains(data.examples, added, test, lambda texts: encoder.embed(texts).cpu().numpy())
        print(markdown_table(["%", "originals alone", "with the new rows", "gain"], rows))
        print(f"\n{len(test):,} test rows, {evaluation.SEEDS} seeds, and 95% intervals over both.")


def _draft_in_shards(models: "Models", orders: list[str], most: int, folder: Path) -> Sequence["Drafts"]:
    """Return the drafts for each of `orders`. Finished shards are kept in `folder`, so that a rerun resumes."""
    from lightning_upsa.augment.drafting import Drafter
    from lightning_upsa.tasks.pipeline.shards import shards
    from lightning_upsa.training.pipelines import build_or_train
    from lightning_upsa.training.shards import write_shards

    drafter = build_or_train(models.model_cache.run, models.config, lambda: Drafter(models, most))
    drafter.pipeline.forks = True
    parts, settings = shards(orders, len(orders), models.config), [drafter.pipeline.inputs, most]
    paths = write_shards(parts, folder / "shard.json", lambda part, _, path: write_json(path, drafter(part)), settings)
    return [drafts for path in paths for drafts in read_json(path)]
