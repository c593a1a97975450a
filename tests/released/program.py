"""A program that uses all that the first release documented. It prints its results as JSON.

python program.py make RUN CONFIG     # fill a run
python program.py use RUN CONFIG
"""

import contextlib
import inspect
import io
import json
import pickle
import sys
from pathlib import Path

import torch

import lightning_upsa
from lightning_upsa import Fluency, Result, Rewrite, Rewriter, Term, UpsaError, assemble, cli

SAMPLE = next(Path(lightning_upsa.__file__).parent.rglob("pairs.tsv"))
QUESTIONS = [line.split("\t")[0] for line in SAMPLE.read_text().splitlines()[1:9]]
TEXTS = {  # not for paraphrase or simplify, whose tables are gone
    "summarize": ["The city council said on Monday that it would not close the old bridge, despite the floods."],
    "correct": ["i recieved two letter from my freind.", "How do I chnage my pasword?", "", None],
    "compose": ["card, Oslo"],
}


class Avoid(Term):
    def __init__(self, words, models):
        super().__init__()
        self.words = words
        assert models.vectors and models.comparer and models.proposer and models.vocabulary

    def prepare(self, sources):
        assert len(sources.tokens) == len(sources.lengths) == len(sources.sentences)
        assert sources.words(0, sources.tokens[0].tolist()) == sources.sentences[0].words and sources.sentences[0].text
        self.ids = sources.tensor([[sources.vocabulary.ids[word] for word in self.words]], value=-1)

    def forward(self, candidates):
        assert len(candidates.spelled) == len(candidates.rows) == len(candidates.origin)
        return -torch.isin(candidates.tokens, self.ids).sum(2).float()


class Short(Term):
    cheap = False

    def forward(self, candidates):
        return -candidates.lengths.float()


class Drop(Rewrite):
    def offer(self, words, source):
        return (words[:at] + words[at + 1 :] for at, word in enumerate(words) if word in ("my", "a", "the"))


def tighten(models, config):
    terms = {"fluency": (Fluency(models.scorer), 1), "short": (Short(), 10)}
    return assemble(models, config, terms, {Drop(): 1}, {"Drop": 0.5})


def upsa(*arguments):
    with contextlib.redirect_stdout(out := io.StringIO()):
        assert cli.run([*map(str, arguments), "--run", RUN]) == 0
    return out.getvalue()


def results(rewriter, task, texts, **options):
    found = getattr(rewriter, task)(texts, **options)
    assert isinstance(rewriter, Rewriter) and all(isinstance(one, Result) for own in found for one in own)
    return [[[one, one.changed, one.score] for one in own] for own in found]


def make():
    flags = ["--config", CONFIG]
    upsa("fit", "sample", *flags, "--set", "models.fluency=lstm")
    flags += ["--config", "upsa-tuned", "--set", "search.steps=8"]
    upsa("collect", "--sentences", 40, *flags)
    upsa("sweep", "sample", "--points", 2, "--rows", 2, "--test-rows", 2, *flags)
    upsa("search", "sample", "--rows", 4, *flags)


def use():
    found, short = {}, {"search.steps": 12}
    term = {"class_path": "__main__.Avoid", "weight": 20, "init_args": {"words": ["how"]}}
    configs = {name: [name, short] for name in ("upsa", "upsa-tuned", "cgmh")} | {
        "exact": ["upsa", short, {"search.mode": "exact"}],
        "beams": ["upsa-tuned", short, {"guide.beams": 2}],
        "term and edit": ["upsa", short, {"objective.extra": [term], "edits.extra": [{"class_path": "__main__.Drop"}]}],
        "task": {"recipe": "__main__.tighten", "search": {"rule": "hill-climbing", "steps": 5}},
    }
    for kind in ("value", "max-value", "seq2seq"):
        configs[kind] = ["upsa-tuned", short, {"guide": {"kind": kind, "k": 0.6}}]
    for name, config in configs.items():
        found[name] = results(lightning_upsa.load(RUN, config), "paraphrase", QUESTIONS, n=2, seed=1)
    fitted = pickle.loads(pickle.dumps(lightning_upsa.load(RUN)))
    # With no run, later releases add a writer by default. A null effort is the first release's recipe.
    has_efforts = "effort" in inspect.signature(Rewriter.paraphrase).parameters
    pretrained = lightning_upsa.load(config=short | ({"effort": None} if has_efforts else {}))
    for task, texts in TEXTS.items():
        found[f"{task}, with a run"] = results(fitted, task, texts)
        found[f"{task}, with none"] = results(pretrained, task, texts)
    found["arguments"] = results(lightning_upsa.load(RUN, configs["upsa"]), "paraphrase", QUESTIONS, keep=["do I"])
    found["words"] = results(fitted, "summarize", TEXTS["summarize"], words="50%")
    try:
        fitted.paraphrase("Hi", n=0)
    except UpsaError as error:
        found["error"] = str(error)
    found["report"] = Path(upsa("report").strip()).read_text().replace(RUN, "RUN")
    flags = ["--config", "upsa-tuned", "--set", "search.steps=12", "--seed", 1]
    found["command"] = upsa("paraphrase", "--text", QUESTIONS[0], "-n", 2, *flags)
    searched = json.loads(
        upsa("search", "sample", "--rows", 6, "--config", "upsa", "--set", "search.steps=9", "--json")
    )
    found["search"] = {key: value for key, value in searched.items() if key != "outputs"}
    print(json.dumps(found))


if __name__ == "__main__":
    verb, RUN, CONFIG = sys.argv[1:]
    {"make": make, "use": use}[verb]()
