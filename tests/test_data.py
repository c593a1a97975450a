import numpy as np
import pytest
import sacrebleu
import yaml
from datasets import Dataset

from lightning_upsa.config import resolve
from lightning_upsa.errors import UpsaError
from lightning_upsa.storage.atomic import atomic
from lightning_upsa.storage.corpora.loading import filter_trainable, load_benchmark, load_corpus
from lightning_upsa.storage.runs.run import Run
from lightning_upsa.storage.tables import Reading
from lightning_upsa.text.batches import by_length
from lightning_upsa.training.datamodule import Batches


def key(text):
    return text.lower().rstrip("?")


def test_the_quora_split_has_no_overlap_and_loses_no_question(quora_stand_in):
    config = resolve(quora_stand_in).data
    train = [key(text) for text in load_corpus("quora", config)]
    valid, test = (load_benchmark("quora", config, split) for split in ("valid", "test"))
    assert (len(valid.sources), len(test.sources)) == (10, 20)
    held = [{key(text) for text in part.sources + [row[0] for row in part.references]} for part in (valid, test)]
    everything = {
        key(text)
        for column in ("sentence1", "sentence2")
        for text in load_corpus(f"hub:{config.quora}:pair-class", config, Reading(column))
    }
    assert sorted([*train, *held[0], *held[1]]) == sorted(everything)
    assert load_benchmark("quora", config) == test


def test_a_hub_data_set_with_two_text_columns_asks_which(quora_stand_in):
    folder = yaml.safe_load(quora_stand_in.read_text())["data"]["quora"]
    with pytest.raises(UpsaError, match="sentence1, sentence2"):
        load_corpus(f"hub:{folder}:pair-class", resolve().data)


def test_the_sample_is_large_enough_and_apart_from_its_pairs():
    config = resolve().data
    corpus, pairs = load_corpus("sample", config), load_benchmark("sample", config)
    assert len(filter_trainable(corpus, config)) >= 2000 and len(pairs.sources) == 100
    assert not {*map(key, corpus)} & {key(text) for text in pairs.sources + [row[0] for row in pairs.references]}


def test_the_copy_row_of_wikianswers(upsa, shared):
    folder = shared / "wikianswers"
    pairs = [line.split("\t") for line in (folder / "test.tsv").read_text().splitlines()[1:]]
    bleu = np.mean([sacrebleu.sentence_bleu(a, [b], "floor", 0.1, tokenize="none").score for a, b in pairs])
    found = upsa("evaluate", folder, "--outputs", folder / "test.tsv", "--column", "source", "--json")
    assert found["rows"] == len(pairs) == 1000
    for scores in (found, found["copy"]):
        # The oracle leaves out our splitting at punctuation, of which there is little.
        expected = [bleu, 100, 0.9 * bleu - 10]
        assert [scores["bleu"], scores["self_bleu"], scores["ibleu"]] == pytest.approx(expected, abs=0.05)


def test_the_wikianswers_folder_trains_and_searches(upsa, shared, tiny, tmp_path):
    folder, flags = shared / "wikianswers", ["--run", tmp_path, "--set", "trainer.wandb=disabled"]
    upsa("train-lm", folder, "--config", tiny, "--set", "lm.epochs=1", "--set", "lm.batch_size=256", *flags)
    corpus = load_corpus(str(folder), resolve().data)
    assert Run(tmp_path).lm.summary["sentences"] == len(corpus) == 9148  # unpunctuated lines are not joined
    for split, rows in (("valid", 500), ("test", 1000)):
        pairs = load_benchmark(str(folder), resolve().data, split)
        assert len(pairs.sources) == rows and not {*corpus} & {*pairs.sources, *(row[0] for row in pairs.references)}
        found = upsa("search", folder, "--split", split, "--rows", 8, "--json", *flags)
        assert [source for source, _ in found["examples"]] == pairs.sources[:5] and found["self_bleu"] < 100


def test_batches_hold_every_row_once_within_both_limits():
    lengths = np.random.default_rng(0).integers(1, 60, 500)
    served = Batches(Dataset.from_dict({"id": range(500), "length": lengths}), 32, lambda rows: rows["id"])
    bounded = list(by_length(lengths, 32, 300))
    for batches in (list(served), bounded):
        assert sorted(row for batch in batches for row in batch) == list(range(500))
        assert max(map(len, batches)) == 32
    assert all(len(batch) * max(lengths[batch]) <= 300 for batch in bounded)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError), atomic(tmp_path / "file") as scratch:
        scratch.write_text("half")
        raise OSError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
