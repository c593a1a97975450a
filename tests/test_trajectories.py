"""Collecting, training guides and searching with them, through the command."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import plain
import pyarrow.parquet as pq
import pytest
import yaml
from conftest import ROOT

from lightning_upsa.storage.runs.configuring import configure
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.text.tokens import is_unchanged, tokenize
from lightning_upsa.training.collect import collect
from lightning_upsa.training.pipelines import build_pipeline
from lightning_upsa.training.trajectories import read_view

KINDS = ["value", "max-value", "seq2seq"]


@pytest.fixture
def flags(upsa, fresh, small):
    """Those of a run that has trajectories."""
    flags = ["--run", fresh.path, "--config", small, "--set", "trainer.wandb=disabled"]
    upsa("collect", "--sentences", 80, *flags)
    return flags


def shards(run):
    stage = run.current("trajectories")
    return [stage.path / name for name in stage.summary["shards"]]


def test_the_views_are_true_to_the_shards_and_split_by_trajectory(fresh, flags, tmp_path):
    rows = pq.read_table(shards(fresh)).to_pylist()
    assert {"trajectory", "step", "edit", "position", "text", "total", "term_fluency", "term_keywords"} <= set(rows[0])
    chains = {}
    for row in rows:
        chains.setdefault(row["source"], []).append(row)
    assert len(chains) == 80 < len(rows)
    expected = {
        "value": [(row["source"], row["text"], row["total"]) for row in rows],
        "max-value": [
            (source, row["text"], max(later["total"] for later in chain[at:]))
            for source, chain in chains.items()
            for at, row in enumerate(chain)
        ],
        "seq2seq": [(source, chain[-1]["text"], chain[-1]["rivals"]) for source, chain in chains.items()],
        "adversary": [
            (source, text, target)
            for source, chain in chains.items()
            if not is_unchanged(source, chain[-1]["text"])
            for text, target in ((source, 0), (chain[-1]["text"], -1))
        ],
    }
    for view, wanted in expected.items():
        (cache := tmp_path / view).mkdir()
        train, valid = (split.to_list() for split in read_view(shards(fresh), view, fresh.lm.id, cache).values())
        assert sorted((row["source"], row["text"], row["target"]) for row in train + valid) == sorted(wanted)
        assert valid and not {row["source"] for row in train} & {row["source"] for row in valid}
    changed = [
        row for split in read_view(shards(fresh), "seq2seq", fresh.lm.id, tmp_path, False).values() for row in split
    ]
    assert len(changed) == len(expected["adversary"]) / 2 < 80


@pytest.mark.parametrize("kind", KINDS)
def test_a_guide_steers_the_search_unless_k_is_0(upsa, fresh, flags, questions, kind, caplog):
    def paraphrase(*more):
        return upsa("paraphrase", *(f"--text={text}" for text in questions[:20]), *flags, *more)

    caplog.set_level("INFO")
    unguided = paraphrase()
    assert paraphrase("--guide", kind, "--k", 0) == unguided != paraphrase("--guide", kind, "--k", 1)
    assert f"no {kind} guide yet" in caplog.text
    assert paraphrase("--guide", kind, "--k", 1, "--set", "guide.choice=true") != paraphrase("--guide", kind, "--k", 1)

    # The command skips a guide of weight 0, so the mix itself is tried with a weight that rounds away.
    for how in ("sum", "product"):
        mixed = ["--guide", kind, "--set", f"guide.mix={how}", "--k"]
        assert paraphrase(*mixed, 1e-30) == unguided
        assert paraphrase(*mixed, 1) != unguided


def test_a_guided_search_is_set_beside_the_unguided_one(upsa, fresh, flags):
    search = ["search", "sample", "--rows", 20, *flags]
    guided = upsa(*search, "--guide", "value", "--k", 1, "--json")
    stages = sorted(fresh.path.glob("searches/*"))
    unguided = upsa(*search, "--json")
    assert sorted(fresh.path.glob("searches/*")) == stages and guided.keys() > unguided.keys()
    paired = upsa(
        "evaluate", "sample", "--rows", 20, "--outputs", guided["outputs"], "--against", unguided["outputs"], "--json"
    )
    assert (
        guided["unguided"]["ibleu"] == unguided["ibleu"] != guided["ibleu"] and guided["gain"] == paired["difference"]
    )
    *_, header, _, copy, plain_row, guided_row, gain, _, _, verdict = upsa(
        *search, "--guide", "value", "--k", 1
    ).splitlines()
    assert [row.split()[1] for row in (copy, plain_row, guided_row, gain)] == ["copy", "unguided", "guided", "gain"]
    assert "self-BLEU" in header and f"{guided['gain']['ibleu']:+.2f} [" in gain and "value guide at k = 1" in verdict


def test_the_ranking_loss_is_a_stage_of_its_own_and_the_default_keeps_its_fingerprint(upsa, fresh, flags):
    upsa("train-guide", "value", *flags)
    squared = fresh.current("value")
    upsa("train-guide", "value", *flags, "--set", "regressor.loss=ranking")
    ranking = fresh.current("value")
    released = {"model", "dropout", "epochs", "batch_size", "learning_rate", "warmup", "weight_decay"}
    assert squared.inputs["settings"].keys() == released and ranking.inputs["settings"]["loss"] == "ranking"
    assert ranking.summary["valid_loss"] != squared.summary["valid_loss"]
    assert ranking.summary["valid_mse"] < 2 * ranking.summary["valid_mse_of_mean"]


def test_direct_decoding_and_search_and_learn(upsa, fresh, flags):
    direct = upsa("search", "sample", "--rows", 6, "--direct", "--json", *flags)
    assert direct["search"]["acceptance"] == 0 and direct["unchanged"] < 100
    first = fresh.current("seq2seq")
    result = upsa("rounds", "--rounds", 2, "--search-and-learn", "--rows", 4, "--json", *flags)
    guides = [row["guide"] for row in result["rounds"]]
    assert guides[0] == first.id and len(set(guides)) == 3
    assert fresh.current("seq2seq").id == guides[result["best"]]
    merits = [row["search"]["merit"] for row in result["rounds"]]
    assert result["best"] == merits.index(max(merits))
    assert Stage(first.path.with_name(guides[2])).inputs["parent"] == guides[merits[1] > merits[0]]
    rows = [row for path in fresh.path.glob("trajectories/*/*.parquet") for row in pq.read_table(path).to_pylist()]
    assert "start" in {row["edit"] for row in rows} and any(row["rivals"] for row in rows)


def test_rounds_teach_the_best_state_of_all_chains(fresh, small):
    pipeline = build_pipeline(fresh, configure(fresh, [small, {"search.chains": 3}]))
    stage = collect(fresh, pipeline, 6, by_merit=True)
    rows = pq.read_table([stage.path / name for name in stage.summary["shards"]]).to_pylist()

    def merit(source, text):
        words = tokenize(source).words
        peers, said = pipeline.models.memory.peers(words, 24), " ".join(tokenize(text).words)
        bleus = {peer: plain.SMOOTHED.sentence_score(said, [" ".join(peer)]).score for peer in peers}
        return (
            0.85 * sum(bleus[peer] * weight for peer, weight in peers.items()) / sum(peers.values())
            - 0.15 * bleus[words]
        )

    outputs = [row for row in rows if row["output"]]
    assert len(outputs) == 6
    for output in outputs:
        source = output["source"]
        states = {row["text"] for row in rows if row["source"] == source and not is_unchanged(source, row["text"])}
        best = max(merit(source, text) for text in states or [source])
        assert merit(source, output["text"]) == pytest.approx(best, abs=0.01)


def test_the_seeds_future_work_runs_and_is_compared_with_annealing(upsa, fresh, flags, tmp_path):
    short = "search.steps: 6, vae: {sentences: 400, latent: 8}"
    variants = [f"{name}: {{config: {name}, {short}}}" for name in ("upsa", "mcts", "adversarial", "latent")]
    (file := tmp_path / "future.yaml").write_text(
        "\n".join([*variants, "vae: {config: vae, vae: {sentences: 400, latent: 8}}"])
    )
    found = upsa("compare", "sample", file, "--rows", 5, "--json", *flags)["variants"]
    assert (found["latent"]["scored"][0], found["vae"]["scored"][0]) == (6, 1) and 0 < found["mcts"]["scored"][0] <= 18
    assert found["latent"]["objective"][0] > found["vae"]["objective"][0]
    assert len(list(fresh.path.glob("vae/*/model.json"))) == 1
    page = Path(upsa("report", "--run", fresh.path).strip()).read_text()
    assert all(text in page for text in ("scored candidates", "Adversary guide", "Sentence autoencoder"))
    assert "only paraphrases" in upsa("correct", "--text", "Hi", "--method", "latent", *flags, fails=True)


def test_what_belongs_to_another_language_model_is_refused(upsa, fresh, flags, tiny):
    search = ["search", "sample", "--rows", 2, *flags]
    for k in (-0.1, 1.5, "nan"):
        assert "guide.k cannot be" in upsa(*search, "--k", k, fails=True)
    upsa("train-guide", "seq2seq", *flags)
    foreign = shards(fresh)[0]
    upsa("train-lm", "sample", "--config", tiny, "--set", "lm.epochs=1", *flags)
    assert "guide belongs to another language model" in upsa(*search, "--k", 0.2, fails=True)
    assert "trajectories belong to another language model" in upsa("train-guide", "value", *flags, fails=True)
    upsa("collect", "--sentences", 20, *flags)
    shutil.copy(foreign, shards(fresh)[0])
    assert "belongs to another language model" in upsa("train-guide", "value", *flags, fails=True)


def test_a_guide_needs_trajectories(upsa, fresh):
    assert "upsa collect" in upsa("search", "sample", "--run", fresh.path, "--k", 0.2, fails=True)


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_the_three_make_commands_on_a_stand_in_for_quora(quora_stand_in, tmp_path):
    settings = yaml.safe_load(quora_stand_in.read_text()) | {"seq2seq": {"size": 16, "epochs": 1}}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings))
    places = {"RUN": tmp_path / "run", "CONFIG": tmp_path / "config.yaml", "VENV": Path(sys.executable).parents[1]}
    env = {key: value for key, value in os.environ.items() if key != "MAKEFLAGS"} | places
    for command in (["train-lm"], ["collect"], ["search", "K=0.2"]):
        done = subprocess.run(["make", "-o", "install", *command], cwd=ROOT, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert "no seq2seq guide yet" in done.stderr and "| unguided " in done.stdout
    searched = Run(tmp_path / "run").current("searches")
    assert searched.inputs["guide"]["k"] == 0.2 and searched.summary["scores"]["rows"] == 20


def test_collecting_splits_texts_as_rewriting_does(upsa, fresh, tmp_path):
    (tmp_path / "in.txt").write_text("I lost my card. How do I get a new one?\nCan I pay?\n")
    upsa("collect", tmp_path / "in.txt", "--run", fresh.path, "--config", "paraphrase")
    rows = pq.read_table(shards(fresh)).to_pylist()
    assert {row["source"] for row in rows} == {"I lost my card.", "How do I get a new one?", "Can I pay?"}
    assert len({row["trajectory"] for row in rows}) == 3
