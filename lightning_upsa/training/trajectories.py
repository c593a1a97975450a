"""Stored trajectories: Parquet shards with one row a state, and the views of them that the guides train on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from datasets import Dataset, concatenate_datasets

from lightning_upsa.config.search import ADVERSARY, GUIDES, GuideKind
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.atomic import atomic
from lightning_upsa.storage.runs.run import Stage
from lightning_upsa.text.tokens import is_unchanged
from lightning_upsa.training.datamodule import column, held_out

SCHEMA = {
    "trajectory": pa.int64(),
    "sentence": pa.int64(),  # a sentence's chains share it, and stay on one side of the split
    "step": pa.int32(),
    "edit": pa.string(),
    "position": pa.int32(),
    "source": pa.string(),
    "text": pa.string(),
    "length": pa.int32(),
    "total": pa.float32(),  # ln F
    "best_later": pa.float32(),  # the best total from this state to the trajectory's end
    "output": pa.bool_(),  # whether this state is the sentence's result
    "rivals": pa.list_(pa.string()),  # for an output: the chains' starts and results that scored lower
}


def best_later(totals: Sequence[float]) -> list[float]:
    """Return, for each step, the best total from that step to the end."""
    return np.maximum.accumulate(totals[::-1])[::-1].tolist()


def write_shard(path: Path, rows: list[dict[str, Any]], terms: Sequence[str], lm: str) -> None:
    """Write rows as a Parquet file. Besides SCHEMA's columns, a row has `term_NAME` for each term's log score."""
    schema = pa.schema(SCHEMA | {f"term_{name}": pa.float32() for name in terms}, metadata={"lm": lm})
    with atomic(path) as scratch:
        pq.write_table(pa.Table.from_pylist(rows, schema), scratch)


def learns_copies(view: GuideKind, trajectories: Stage) -> bool:
    """Return whether a guide sees results that equal their input. As paraphrases, those would teach it to copy."""
    return not GUIDES[view].outputs_only or trajectories.inputs["task"] != "paraphrase"


def read_view(shards: Sequence[Path], view: GuideKind, lm: str, cache: Path, copies: bool = True) -> dict[str, Dataset]:
    """Return the splits `train` and `valid`, mapped from disk. Columns: sentence, source, text, length and target.

    With no `copies`, a result that is its own input is left out.
    """
    rows = concatenate_datasets([_memory_map(shard, lm, cache) for shard in shards])
    sentence, output = column(rows, "sentence"), column(rows, "output")
    if len(np.unique(sentence)) < 2:
        raise UpsaError("one trajectory is too few to train on: run `upsa collect` with more sentences")
    guide = GUIDES[view]
    wanted = output | (not guide.outputs_only)
    if guide.outputs_only and (view == ADVERSARY or not copies):
        results = rows.select(output.nonzero()[0], keep_in_memory=True)[:]
        wanted[output] = [not is_unchanged(*pair) for pair in zip(results["source"], results["text"], strict=True)]
    if len(ids := np.unique(sentence[wanted])) < 2:
        raise UpsaError("the searches changed too few sentences to learn from: run `upsa collect` with more of them")
    if view == ADVERSARY:  # each result is set against its own input
        rows = rows.add_column(guide.label, -wanted.astype(np.float32))
        wanted |= (np.asarray(rows["edit"][:]) == "input") & np.isin(sentence, ids)
    rows = rows.select_columns(["sentence", "source", "text", "length", guide.label])
    rows = rows.rename_column(guide.label, "target")
    valid = np.isin(sentence, ids[held_out(len(ids))])
    masks = {"train": wanted & ~valid, "valid": wanted & valid}
    return {name: rows.select(mask.nonzero()[0], keep_in_memory=True) for name, mask in masks.items()}


def _memory_map(shard: Path, lm: str, cache: Path) -> Dataset:
    """Return a shard as a data set that is mapped from an Arrow copy in `cache`. Refuse another vocabulary's."""
    try:
        owner = (pq.read_schema(shard).metadata or {}).get(b"lm")
    except (OSError, pa.ArrowException):
        raise UpsaError(f"{shard} is missing or damaged: delete it and run `upsa collect` again") from None
    if owner != lm.encode():
        raise UpsaError(f"{shard} belongs to another language model or vocabulary: delete it and run `upsa collect`")
    arrow = cache / f"{shard.stem}.arrow"
    with pq.ParquetFile(shard) as file, pa.ipc.new_stream(arrow, file.schema_arrow) as stream:
        for batch in file.iter_batches():
            stream.write_batch(batch)
    return Dataset.from_file(str(arrow))
