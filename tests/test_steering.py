"""A user's wishes, terms, edits and guides, whoever proposes. The writer and the critic are scripted."""

import math

import pytest
import torch
from test_serving import serving
from tqdm import tqdm

import lightning_upsa
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.models import Models
from lightning_upsa.storage.runs.configuring import configure
from lightning_upsa.tasks.pipeline.pipeline import Pipeline

SOURCE = "How do I buy a kite for my young son?"
SHORT, LONG = "Where are kites for boys sold?", "What is the best way to get hold of a kite for my little boy?"


class Avoid(lightning_upsa.Term):
    def __init__(self, word, cost):
        super().__init__()
        self.word, self.cost = word, cost

    def forward(self, candidates):
        costs = [[self.cost if self.word in new else 0.0 for new in news] for _, _, news in candidates.spelled]
        return -torch.tensor(costs)


class Swap(lightning_upsa.Rewrite):
    def offer(self, words, source):
        yield tuple({"buy": "get", "teh": "the"}.get(word, word) for word in words)


def avoiding(word, cost):
    return {"objective.extra": [{"class_path": "test_steering.Avoid", "init_args": {"word": word, "cost": cost}}]}


SWAPPING = {"edits.extra": [{"class_path": "test_steering.Swap"}]}


@pytest.fixture(params=["command", "python", "server"])
def ask(request, upsa):
    def call(**options):
        if request.param == "command":
            return upsa("paraphrase", "--text", SOURCE, *(f"--{key}={one}" for key, one in options.items())).strip()
        if request.param == "python":
            return lightning_upsa.load().paraphrase(SOURCE, **options)[0]
        with serving(lightning_upsa.load(), "standard") as server:
            return server.post("paraphrase", {"text": SOURCE, **options}).json()["results"][0]["text"]

    return call


@pytest.mark.parametrize(
    ("options", "instruction", "expected"),
    [
        ({"tone": "formal"}, "Paraphrase formally", LONG),
        ({"length": "longer"}, "Paraphrase in more words", LONG),
        ({"tone": "casual", "length": "shorter"}, "Paraphrase casually in fewer words", SHORT),
    ],
)
def test_tone_and_length(ask, writer, options, instruction, expected):
    writer.says(LONG, SHORT)
    assert ask(**options) == expected and writer.seen[0].prompt == f"{instruction}: {SOURCE}"


def test_a_draft_of_the_wrong_length_is_refused(writer):
    writer.says(SHORT)
    [result] = lightning_upsa.load().paraphrase(SOURCE, length="longer")
    assert result.skipped and {rival.reason for rival in result.rivals} == {"is no longer"}


def test_a_tone_that_cannot_be_given_is_refused(upsa, run):
    assert "--tone" in upsa("paraphrase", "--text", SOURCE, "--tone", "rude", fails=True)
    assert "no use for paraphrase.tone" in upsa(
        "paraphrase", "--text", SOURCE, "--tone", "formal", "--run", run.path, fails=True
    )
    with pytest.raises(lightning_upsa.UpsaError, match="needs a writer"):
        lightning_upsa.load(run.path, ["paraphrase", {"method": "word-search"}]).paraphrase(SOURCE, length="shorter")


def test_a_kept_term_binds_every_proposer(run, writer):
    writer.says("How can I purchase a kite for my little boy?")

    def losing(keep):
        config = configure(run, ["paraphrase", SWAPPING, {"keep": keep}])
        allowed = Pipeline(Models(ModelCache(run), config)).pools([SOURCE])[SOURCE].allowed
        return {one.proposer for one in allowed if "do I buy" not in one.text}

    assert losing([]) == {"writer", "corpus", "search", "Swap"} and not losing(["DO I BUY"])


def test_every_other_attempt_hides_the_kept_terms(writer):
    writer.drafts = {SOURCE: [LONG], "How do I buy a kite for my X1?": ["Where can my X1 get a kite?"]}
    assert lightning_upsa.load().paraphrase(SOURCE, keep="young son") == ["Where can my young son get a kite?"]


def test_a_users_term_ranks_or_forbids_the_writers_drafts(writer, critic):
    writer.says(LONG, SHORT)
    critic.scores = {LONG: 0.99, SHORT: 0.8}

    def paraphrase(*layers):
        return lightning_upsa.load(config=[{"critic.steps": 0}, *layers]).paraphrase(SOURCE, n=2)

    plain, taxed = paraphrase(), paraphrase(avoiding("way", 2.0))
    assert plain == taxed[::-1] == [LONG, SHORT]
    assert (taxed[1].score, taxed[1].confidence) == (pytest.approx(plain[0].score - 2), 0.99)
    [left] = paraphrase(avoiding("way", math.inf))
    assert left == SHORT and (LONG, "writer", "is forbidden by a term") in left.rivals


def test_a_users_edit_works_on_the_writers_best_draft_and_the_critic_reads_it(writer, critic):
    writer.says(draft := "Where can my young son buy a kite?")
    critic.scores, critic.otherwise = {draft: 0.8, draft.replace("buy", "get"): 0.99}, lambda pair: 0.1
    [result] = lightning_upsa.load(config=SWAPPING).paraphrase(SOURCE)
    assert (result, result.confidence, result.edits[0].proposer) == (draft.replace("buy", "get"), 0.99, "Swap")


def test_a_users_edit_and_term_work_in_a_correction(writer, critic):
    critic.otherwise = lambda pair: 0.9 if "get" in pair.output else 0.1
    [result] = lightning_upsa.load(config=SWAPPING).correct("I buy up at six.")
    assert result == "I get up at six." and [(edit.proposer, edit.confidence) for edit in result.edits] == [
        ("Swap", 0.9)
    ]
    forbidden = lightning_upsa.load(config=[SWAPPING, avoiding("get", math.inf)])
    assert forbidden.correct("I buy up at six.") == ["I buy up at six."]


def test_a_guide_ranks_the_writers_drafts(upsa, fresh, small, writer, critic):
    flags = ["--run", fresh.path, "--config", small, "--set", "trainer.wandb=disabled"]
    upsa("collect", "--sentences", 30, *flags)
    upsa("train-guide", "value", *flags)
    writer.says(LONG, SHORT)

    def firsts(k):
        settings = {"guide": {"kind": "value", "k": k}, "critic": {"steps": 0, "sure": 1}, "paraphrase.mined": 0}
        rewriter = lightning_upsa.load(fresh.path, ["paraphrase", settings])
        for critic.scores in ({LONG: 0.99, SHORT: 0.75}, {LONG: 0.75, SHORT: 0.99}):
            found = rewriter.paraphrase(SOURCE, n=2)
            assert found[0].score > found[1].score
            yield found[0]

    assert list(firsts(0)) == [LONG, SHORT] and len(set(firsts(1))) == 1


def test_python_shows_progress_only_when_asked(writer, monkeypatch, capsys):
    monkeypatch.setattr("lightning_upsa.tasks.pipeline.shards.tqdm", lambda **options: tqdm(**options | {"delay": 0}))
    for options, shown in (({}, False), ({"progress": False}, False), ({"progress": True}, True)):
        lightning_upsa.load(**options).paraphrase([SOURCE, SHORT])
        out, err = capsys.readouterr()
        assert not out and ("2/2" in err if shown else not err)
