"""Find the sentences or the pairs that a name on the command line stands for."""

import logging
from dataclasses import replace
from pathlib import Path

from lightning_upsa.config.learning import DataConfig
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.corpora import hub
from lightning_upsa.storage.tables import Benchmark, Reading, read_benchmark, read_table
from lightning_upsa.text.tokens import tokenize

log = logging.getLogger(__name__)

SAMPLE = Path(__file__).parent / "sample"
MIN_SENTENCES = 100


def load_corpus(name: str, config: DataConfig, reading: Reading | None = None) -> list[str]:
    """Return the texts of a file, a folder's train file, `hub:OWNER/NAME[:SUBSET]`, `quora` or `sample`."""
    if name.startswith("hub:"):
        return hub.load_column(name.removeprefix("hub:"), reading.column if reading else None)
    if name == "quora":
        return hub.load_quora(config).train
    files = sorted(SAMPLE.glob("*.txt")) if name == "sample" else [_split_file(name, "train")]
    return [text for file in files for text in read_table(file, reading).texts]


def load_benchmark(name: str, config: DataConfig, split: str = "test", reading: Reading | None = None) -> Benchmark:
    """Return the pairs of a file, a folder's file for `split`, `quora` or `sample`."""
    if split not in ("test", "valid"):
        raise UpsaError(f"there is no split named {split}: use test or valid")
    if name == "quora":
        return replace(hub.load_quora(config).pairs[split], name=name, split=split)
    if name == "sample":
        return replace(read_benchmark(SAMPLE / "pairs.tsv", reading), name=name)
    pairs = read_benchmark(_split_file(name, split), reading)
    return replace(pairs, name=name, split=split if Path(name).is_dir() else "")


def load_valid_and_test(name: str, config: DataConfig, reading: Reading) -> tuple[Benchmark, Benchmark]:
    """Return the validation and the test pairs. A single file has no splits, so its rows go to each in turn."""
    valid, test = (load_benchmark(name, config, split, reading) for split in ("valid", "test"))
    if valid != test:
        return valid, test
    if len(test.sources) < 2:
        raise UpsaError(f"{name} has one pair: give enough to tune on one half and test on the other")
    return (
        Benchmark(test.sources[::2], test.references[::2], name, "odd rows"),
        Benchmark(test.sources[1::2], test.references[1::2], name, "even rows"),
    )


def filter_trainable(texts: list[str], config: DataConfig) -> list[str]:
    """Return the distinct sentences of a corpus that are within the length limit."""
    distinct: dict[str, str] = {}
    long = short = 0
    for text in texts:
        if len(text) > config.max_characters or len(words := tokenize(text).words) > config.max_words:
            long += 1
        elif words:
            short += 1
            distinct.setdefault(" ".join(words), text)
    if long:
        log.warning(
            "Left out %d sentences of over %d words or %d characters.", long, config.max_words, config.max_characters
        )
    if len(distinct) < short:
        log.info("Left out %d repeated sentences.", short - len(distinct))
    if len(distinct) < MIN_SENTENCES:
        raise UpsaError(
            f"the corpus has {len(distinct)} distinct sentences, too few to train on: "
            f"give at least {MIN_SENTENCES}, one a line or row, and thousands for good results"
        )
    return list(distinct.values())


def _split_file(name: str, split: str) -> Path:
    """Return the file that `name` is, or the file for `split` if it is a folder."""
    path = Path(name)
    if not path.is_dir():
        return path
    found = [file for file in sorted(path.iterdir()) if file.name.removesuffix(".gz").rpartition(".")[0] == split]
    if len(found) != 1:
        raise UpsaError(f"{name} is a folder without exactly one {split} file, such as {split}.tsv: name the file")
    return found[0]
