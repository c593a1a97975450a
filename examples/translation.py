"""Translation with no parallel text: start word by word, and let an English language model mend the result."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Annotated

import torch

from examples.common import arguments, lines, pairs, upsa
from lightning_upsa import Fluency, NoFlag, Rewrite, Task, Term, corpus_bleu

FILES = "de-en.words.tsv.gz", "train.en.txt.gz"
WORD = re.compile(r"\w+(?:-\w+)*")


class WordList:
    """The translations of German words that occur in an English corpus, commonest there first."""

    def __init__(self, path: str, corpus: str) -> None:
        counts = Counter(word for line in lines(corpus) for word in WORD.findall(line.lower()))
        self.english: dict[str, list[str]] = {}
        for german, english in sorted(pairs(path), key=lambda pair: -counts[pair[1]]):
            if counts[english] or german not in self.english:
                self.english.setdefault(german, []).append(english)

    def translations(self, word: str) -> list[str]:
        """Return a word's translations, or else those of another of its forms, or else the word itself."""
        stem = re.sub(r"e[mnrs]?$|[ns]$", "", word.lower())
        forms = (word.lower(), *(stem + ending for ending in ("", "e", "en", "er", "es")))
        return next((self.english[form] for form in forms if form in self.english), [word])

    def choices(self, text: str) -> list[list[str]]:
        """Return the translations of each word of a text."""
        return [*map(self.translations, WORD.findall(text.lower()))]

    def word_by_word(self, text: str) -> str:
        """Return the text with each word's commonest translation in its place."""
        rough = WORD.sub(lambda word: self.translations(word[0])[0], text)
        return rough[:1].upper() + rough[1:]


word_list = cache(WordList)


class Coverage(Term):
    """How many German words are translated. An English word that translates several is shared among them."""

    def __init__(self, words: WordList) -> None:
        super().__init__()
        self.words = words

    def prepare(self, sources) -> None:
        english, german = [], []  # each link joins an English word's id to a German word's place
        for row, start in enumerate(sources.sentences):
            choices = self.words.choices(start.input)
            english.append(sources.ids(row, [word for own in choices for word in own]))
            german.append([at for at, own in enumerate(choices) for _ in own])
        self.english = sources.tensor(english, value=-1)  # (rows, links)
        self.german = torch.nn.functional.one_hot(sources.tensor(german)).float()  # (rows, links, places)

    def forward(self, candidates) -> torch.Tensor:
        hits = candidates.tokens[..., None] == self.english[candidates.rows, None, None]  # (R, C, length, links)
        shares = (hits / hits.sum(3, keepdim=True).clamp(min=1)).sum(2)
        return (shares @ self.german[candidates.rows]).clamp(max=1).sum(2)


class Length(Term):
    """The number of words, since a language model alone would rather have too few."""

    def forward(self, candidates) -> torch.Tensor:
        return candidates.lengths.float()


class Retranslate(Rewrite):
    """Put another translation of the same German word in a word's place."""

    def __init__(self, words: WordList) -> None:
        self.words = words

    def offer(self, words: tuple, source) -> Iterator[tuple]:
        for choices in self.words.choices(source.input):
            for at in (at for at, word in enumerate(words) if word in choices):
                yield from ((*words[:at], other, *words[at + 1 :]) for other in choices if other != words[at])


class Translate(Task):
    """Translate German into English."""

    name = "translate"
    column = "translation"
    settings = {
        "method": "word-search",
        "models.fluency": "lstm",
        "lm.epochs": 2,
        "objective.per_word": False,
        "edits": {"insert": 4, "replace": 0, "delete": 3, "top_k": 40, "common_words": 4096, "copy_words": False},
        "search": {"rule": "hill-climbing", "greedy": True, "steps": 50, "rescore": 40, "by_sentence": False},
    }

    class Options(Task.Options):
        word_list: Annotated[str, NoFlag()] = ""
        """A TSV file of German words and their translations, with one pair in a row."""
        corpus: Annotated[str, NoFlag()] = ""
        """A file of English sentences."""

    @property
    def words(self) -> WordList:
        return word_list(self.options.word_list, self.options.corpus)

    def start(self, source: str) -> str:
        return self.words.word_by_word(source)

    def terms(self) -> dict:
        return {
            "fluency": (Fluency(self.models.scorer), 1),
            "coverage": (Coverage(self.words), 8),
            "length": (Length(), 0.8),
        }

    def edits(self) -> dict:
        return {Retranslate(self.words): 1, **self.word_edits()}

    def refusal(self, source: str, text: str) -> None:
        """The usual guards would take every German noun for a name that must stay."""

    @classmethod
    def baselines(cls, benchmark, options) -> dict:
        return {"word-by-word": [*map(word_list(options.word_list, options.corpus).word_by_word, benchmark.sources)]}

    @classmethod
    def metrics(cls, benchmark, outputs) -> dict:
        return {"BLEU-4": corpus_bleu(outputs, benchmark.references)}


def main() -> None:
    given = arguments("translation", __doc__, *FILES)
    words, corpus = (given.data.resolve() / name for name in FILES)
    task = ["--run", given.run, "--set", "tasks=[examples.translation.Translate]", "--set", "task=translate"]
    upsa("fit", corpus, *task, "--set", f"translate.word_list={words}", "--set", f"translate.corpus={corpus}")
    upsa("search", given.data, "--split", given.split, "--rows", given.rows, *task)


if __name__ == "__main__":
    main()
