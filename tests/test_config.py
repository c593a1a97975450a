import pytest
import yaml

from lightning_upsa.config import conf_folder, resolve
from lightning_upsa.config.loading import read_layer
from lightning_upsa.storage.runs.run import Run

LSTM = {"models.fluency": "lstm"}
SHIPPED = {path.stem: yaml.safe_load(path.read_text()) for path in conf_folder().glob("*.yaml")}


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_config_replaces_any_other_of_its_kind(name):
    for other, settings in SHIPPED.items():
        if all((key in settings) == (key in SHIPPED[name]) for key in ("task", "lm", "extends")):
            unguided = {"guide": {"kind": "value", "k": 0}} if "extends" in settings else {}  # it stays, like a flag's
            staying = unguided | {"vectors.size": 64}
            assert resolve(other, name, LSTM, staying) == resolve(name, LSTM, staying), other


def test_a_recipe_that_names_no_size_keeps_that_of_a_runs_vectors():
    assert [resolve({"vectors.size": 64}, name).vectors.size for name in ("upsa-tuned", "upsa")] == [64, 600]


def test_a_config_that_extends_another_changes_only_what_it_names():
    assert resolve("summarize", "vae") == resolve("upsa", {"method": "vae", "search.steps": 1})


def test_upsa_has_the_published_settings():
    config = resolve("upsa", "thesis")
    assert (config.objective.keywords, config.objective.sentence, config.objective.diversity) == (8, 1, 1)
    assert (config.search.steps, config.search.temperature, config.edits.top_k) == (90, 0.03, 50)  # a tenth skipped
    assert (config.lm.layers, config.lm.hidden) == (2, 300)


def test_a_flag_beats_a_file_wherever_it_stands(upsa, tmp_path):
    (tmp_path / "mine.yaml").write_text("search: {steps: 7, chains: 2}")
    printed = yaml.safe_load(
        upsa("config", "--set", "search.steps=3", "--config", "upsa", "--config", tmp_path / "mine.yaml")
    )
    assert (printed["search"]["steps"], printed["search"]["chains"]) == (3, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("search: {stesp: 3}", "did you mean search.steps"),
        ("search: {steps: -1}", "search.steps cannot be -1"),
        ("effort: null", "set method=word-search"),
        ("recipe: annealing", "or module.function"),
        ("search: {rule: latent}", "set method=latent"),
        ("method: annealing", "give writer, word-search, upsa"),
        ("search: [", "not valid YAML"),
        ("just words", "holds no settings"),
    ],
)
def test_bad_files(upsa, tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    assert message in upsa("config", "--config", tmp_path / "bad.yaml", fails=True)


@pytest.mark.parametrize("first", ["lstm", "gpt2"])
@pytest.mark.parametrize("then", ["lstm", "gpt2"])
@pytest.mark.parametrize("name", SHIPPED)
def test_a_stored_config_acts_as_the_layers_that_made_it(name, first, then):
    layers = [name, {"models.fluency": first, "search.rescore": 11}]
    stored = yaml.safe_load(yaml.safe_dump(read_layer(resolve(*layers))))
    assert resolve(stored, {"models.fluency": then}) == resolve(*layers, {"models.fluency": then})


def test_the_settings_for_a_pretrained_model_survive_a_run(tmp_path):
    (run := Run(tmp_path, create=True)).remember(resolve("paraphrase"))
    assert [resolve(*run.settings, {"models.fluency": name}).search.rescore for name in ("lstm", "gpt2")] == [6, 2]
