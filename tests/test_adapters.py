"""The writer's and the critic's adapters, on tiny models: how they learn, and how they are stored."""

import random

import pytest
import tiny_models
import torch
from conftest import WORDS
from safetensors.torch import load_file, save_file

import lightning_upsa
from lightning_upsa.config import resolve
from lightning_upsa.config.learning import Schedule
from lightning_upsa.models.critic import LONGEST, TASKS, Critic, Pair
from lightning_upsa.models.hub import load_pretrained
from lightning_upsa.models.writer import Writer
from lightning_upsa.storage.runs.default import CRITIC, QUICK_WRITER, WRITER
from lightning_upsa.storage.runs.lessons import Lesson, read_lessons
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.training import default
from lightning_upsa.training.faults import fault_spans, faults
from lightning_upsa.training.regressor import MIN_CALIBRATION_ROWS, CriticTraining
from lightning_upsa.training.seq2seq import WriterTraining
from lightning_upsa.training.teaching import teach_critic, teach_writer

CONFIG = resolve({"trainer": {"wandb": "disabled", "progress": False}})
SCHEDULE = Schedule(epochs=1, batch_size=4, learning_rate=0.02)
PAIRS = [Pair("paraphrase", "how do i cook", "can i cook rice"), Pair("correct", "my old card is the best", "my card")]


def sentences(count, seed=0):
    rng, words = random.Random(seed), [word for word in WORDS if word not in (",", "chess")]
    return list(dict.fromkeys(" ".join(rng.sample(words, 5)) for _ in range(count)))


def outputs(count, seed=0):
    return [Lesson("paraphrase", "", source, "my new card") for source in sentences(count, seed)]


def labels(count, seed=0):
    """An output is wrong if it adds a word."""
    return [
        Lesson("paraphrase", "", source, f"chess {source}", "wrong", mended=source)
        if at % 2
        else Lesson("paraphrase", "", source, source, "good")
        for at, source in enumerate(sentences(count, seed))
    ]


@pytest.fixture(scope="module", params=["encoder-decoder", "causal"])
def base(request, tmp_path_factory):
    if request.param == "causal":
        return tiny_models.talking(tiny_models.causal(tmp_path_factory.mktemp("causal")))
    return request.getfixturevalue("talking_t5")


@torch.no_grad()
def losses(model):
    return model(**model.encode([f"Paraphrase: {source}" for source in sentences(6, 9)], ["my new card"] * 6))


def test_a_writer_learns_and_its_adapter_alone_is_stored_and_merges(base, tmp_path):
    stage = teach_writer(Run(tmp_path, create=True), WRITER, CONFIG, SCHEDULE, outputs(100), base)
    taught = losses(model := Writer.load(stage.path))
    assert taught.mean() < 0.9 * losses(Writer(base, 0, "")).mean()
    assert stage.summary["valid_loss"] == pytest.approx(taught.mean().item(), abs=0.3)
    assert all("lora_" in name for name in load_file(stage.path / "model.safetensors"))
    model.save(tmp_path / "again")
    assert torch.equal(losses(Writer.load(tmp_path / "again")), taught)
    assert torch.allclose(losses(model.merge_adapter()), taught, atol=1e-3)
    assert not any("lora_" in name or weight.requires_grad for name, weight in model.named_parameters())


def test_teaching_resumes_to_the_same_adapter_and_is_not_repeated(talking_t5, tmp_path, monkeypatch):
    config, step, steps = resolve(CONFIG, {"trainer.checkpoint_seconds": 1e-9}), WriterTraining.training_step, []

    def teach(name):
        stage = teach_writer(Run(tmp_path / name, create=True), WRITER, config, SCHEDULE, outputs(40), talking_t5)
        return load_file(stage.path / "model.safetensors")

    def dying(self, batch):
        steps.append(self.global_step)
        if len(steps) == 5:
            raise OSError("the power is cut")
        return step(self, batch)

    whole = teach("whole")
    monkeypatch.setattr(WriterTraining, "training_step", dying)
    with pytest.raises(OSError, match="power is cut"):
        teach("cut")
    for _ in range(2):
        torch.testing.assert_close(teach("cut"), whole, atol=2e-3, rtol=0)
        assert steps == [*range(5), *range(4, 10)]


def test_a_critic_learns_and_is_stored_with_its_calibration(entailment, tmp_path):
    run, schedule = Run(tmp_path, create=True), Schedule(epochs=2, batch_size=32, learning_rate=0.02)
    stage = teach_critic(run, CONFIG, schedule, labels(13 * MIN_CALIBRATION_ROWS), (), entailment)
    assert stage.summary["examples"]["valid"] >= MIN_CALIBRATION_ROWS and stage.summary["valid_auc"] > 0.95
    critic, unseen = Critic.load(stage.path), labels(40, seed=1)
    pairs = [Pair(one.task, one.source, one.output) for one in unseen]
    with torch.no_grad():
        chances, places = critic.chances(pairs), critic.judge(critic.encode(pairs[1::2]))[1]
    assert places[:, 7].exp().mean() > 0.5  # [CLS], five words, [SEP], and then "chess"
    assert sum(chances[::2]) / 20 > 0.8 and sum(chances[1::2]) / 20 < 0.2
    assert [row != [1, 0] for row in critic.calibration.tolist()] == [task == "paraphrase" for task in TASKS]
    assert critic.merge_adapter().chances(pairs) == pytest.approx(chances, abs=1e-3)


def test_a_critic_that_was_stored_without_a_pointer_judges_as_its_entailment_model_does(entailment, tmp_path):
    Critic(entailment, 2, "").save(tmp_path)
    weights = load_file(path := tmp_path / "model.safetensors")
    save_file({name: one.clone() for name, one in weights.items() if name != "pointer"}, path)
    plain, tokenizer = load_pretrained(entailment, Critic.KIND, "")
    given = tokenizer(*PAIRS[0][1:], return_tensors="pt", return_token_type_ids=False)
    expected = (plain(**given).logits.softmax(1)[0, 1].logit() / 2).sigmoid()
    assert Critic.load(tmp_path).merge_adapter().chances(PAIRS)[0] == pytest.approx(float(expected), abs=1e-4)


@pytest.mark.parametrize(
    ("output", "mended", "lost", "touched"),
    [
        ("Restart the backup.", "Resume the backup.", ["Resume"], ["Restart"]),
        ("Continue the backup.", "Continue the nightly backup.", ["nightly"], []),
        ("Continue the nightly backup now.", "Continue the nightly backup.", [], ["now"]),
        ("Go on the nightly backup.", "Go on with the nightly backup.", [], ["on", "the"]),
        ("Restart the backup.", "", [], []),
    ],
)
def test_a_fault_lies_in_the_words_that_mending_touches(output, mended, lost, touched):
    texts = "Resume the nightly backup.", output
    found = [[text[a:b] for a, b in own] for text, own in zip(texts, fault_spans(*texts, mended), strict=True)]
    assert found == [lost, touched]


def test_spans_are_found_on_their_own_side_of_a_pair(entailment):
    # [CLS] how do i cook [SEP] can i cook rice [SEP]
    covered = Critic(entailment, 0, "").covers(PAIRS, [([(4, 6)], [(11, 15)]), ([], [])])
    assert covered.nonzero().tolist() == [[0, 2], [0, 9]]


def test_calibration_finds_the_true_odds_if_it_has_enough_rows(entailment):
    torch.manual_seed(0)
    critic, odds, tasks = Critic(entailment, 0, ""), 2 * torch.randn(8000), torch.arange(8000) % 2
    module, targets = CriticTraining.from_network(critic), (0.5 * odds + 1 - 2 * tasks).sigmoid().bernoulli()
    few = module.figures(*(rows[: MIN_CALIBRATION_ROWS - 1] for rows in (odds, targets, tasks)))
    assert critic.calibration.tolist() == [[1, 0]] * len(TASKS)
    assert module.figures(odds, targets, tasks)["valid_loss"] < few["valid_loss"]
    expected = torch.tensor([[0.5, 1], [0.5, -1], *[[1, 0]] * (len(TASKS) - 2)])
    assert torch.allclose(critic.calibration, expected, atol=0.1)


def test_a_critics_chance_does_not_depend_on_the_batch_and_an_unreadable_pair_has_none(entailment):
    critic, long = Critic(entailment, 0, "").merge_adapter(), Pair("paraphrase", "rice " * LONGEST, "rice")
    alone = [critic.chances([pair])[0] for pair in PAIRS]
    assert critic.chances([PAIRS[0], long, PAIRS[1]]) == pytest.approx([alone[0], 0, alone[1]], abs=1e-5)
    assert min(alone) > 0 and critic.chances([]) == []


def test_the_critic_is_told_which_pieces_the_other_side_has(entailment):
    # [CLS] how do i cook [SEP] can i cook rice [SEP]
    assert Critic(entailment, 0, "").encode(PAIRS[:1])["marks"].tolist() == [[1, 0, 0, 1, 1, 1, 2, 3, 3, 2, 1]]


@pytest.mark.parametrize("length", [1, 3, 7, 8, 9, 30])
def test_deberta_gives_its_own_verdicts_from_the_distances_in_reach(entailment, length):
    ours, (plain, _) = Critic(entailment, 0, "").network, load_pretrained(entailment, Critic.KIND, "")
    pieces, rows = torch.randint(1, 20, (2, length), generator=torch.Generator().manual_seed(0)), []
    ours.deberta.encoder.layer[0].attention.self.key_proj.register_forward_pre_hook(
        lambda _, given: rows.append(given[0].shape[1])
    )
    mask = torch.arange(length) < torch.tensor([[length], [length // 2 + 1]])
    assert torch.allclose(ours(pieces, mask).logits, plain(pieces, mask).logits, atol=1e-4)
    assert rows == [length, 2 * min(length, 8)]


def test_a_made_fault_changes_a_good_output_and_is_labelled_wrong():
    good = [
        Lesson("paraphrase", "", "Mara gave Jonas the keys in the kitchen.", "In the kitchen, Mara handed Jonas keys."),
        Lesson(
            "simplify", "", "We shall not reimburse taxis after midnight.", "We do not pay for taxis after midnight."
        ),
        Lesson("correct", "", "It are not here.", "It is not here."),
    ]
    made = [one for seed in range(20) for one in faults(good, 5, seed)]
    assert {(one.source, one.label) for one in made} == {(one.source, "wrong") for one in good[:2]}
    assert len({one.output for one in made}) > 3 and not {one.output for one in made} & {one.output for one in good}
    assert list(faults(good, 1, 0)) == list(faults(good, 1, 0)) and len(list(faults(good, 1, 0))) == 1


@pytest.mark.parametrize("row", ["translate\t\tA\tB", "correct\trude\tA\tB", "correct\t\tA", "correct\t\tA\t"])
def test_a_row_that_is_no_lesson_is_named(tmp_path, row):
    (tmp_path / "a.tsv").write_text(f"task\tstyle\tsource\toutput\ncorrect\t\tA\tB\n{row}\n")
    with pytest.raises(lightning_upsa.UpsaError, match="line 3 is no lesson"):
        read_lessons([tmp_path / "a.tsv"])


def test_the_default_is_built_round_by_round_and_shipped(talking_t5, entailment, tmp_path, monkeypatch):
    files = {"round-0/outputs": outputs(12), "round-0/labels": labels(20), "round-1/outputs": outputs(12, seed=1)}
    for name, lessons in files.items():
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "a.tsv").write_text("".join("\t".join(row) + "\n" for row in (Lesson._fields, *lessons)))
    run, bases = Run(tmp_path / "run", create=True), {WRITER: talking_t5, QUICK_WRITER: talking_t5, CRITIC: entailment}
    monkeypatch.setattr(default, "QUICK", 5)
    stages = default.build(tmp_path, run, bases)
    assert [sum(stages[kind].summary["examples"].values()) for kind in (WRITER, QUICK_WRITER)] == [12, 5]
    first, last = Stage(run.path / WRITER / stages[WRITER].inputs["start"]).inputs, stages[WRITER].inputs
    assert (first["start"], stages[CRITIC].inputs["start"]) == (talking_t5, entailment)
    assert last["settings"]["learning_rate"] < first["settings"]["learning_rate"]
    monkeypatch.setattr("lightning_upsa.training.teaching.train", lambda *_, **__: pytest.fail("it trains again"))
    assert default.build(tmp_path, run, bases) == stages

    (stale := tmp_path / "shipped" / WRITER / "stale").mkdir(parents=True)
    default.ship(stages, shipped := tmp_path / "shipped")
    assert not stale.exists() and {path.suffix for path in shipped.rglob("*.*")} == {".json", ".safetensors"}
    monkeypatch.setattr("lightning_upsa.storage.runs.default.SHIPPED", shipped)
    for effort in ("quick", "standard"):
        [result] = lightning_upsa.load().paraphrase("how can i cook cheap rice", effort=effort, min_confidence=0)
        assert result.changed and 0 < result.confidence < 1
