"""Replies by search: edit the reply to the nearest known utterance until it is fluent and suits this one."""

from collections import Counter
from functools import cache
from itertools import pairwise
from typing import Annotated

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

from examples.common import arguments, pairs, upsa
from lightning_upsa import Fluency, NoFlag, Pooled, Task, Term, corpus_bleu, tokenize

TRAIN = "train.tsv.gz"
NEIGHBOURS = 60  # how many known utterances have a say
SHARPNESS = 4  # each one's say is its cosine to this power
NGRAMS = 100  # how many of their replies' words and bigrams count
BASE = 1 << 20  # more than any word's id, so that two ids make one number


class Exchanges:
    """Known utterances and their replies, found by TF-IDF."""

    def __init__(self, path: str) -> None:
        utterances, self.replies = zip(*(row for row in pairs(path) if tokenize(row[1]).words), strict=True)
        self.tfidf = TfidfVectorizer(token_pattern=r"\w+|\?", ngram_range=(1, 2), sublinear_tf=True)
        self.index = self.tfidf.fit_transform(utterances)

    def near(self, utterance: str) -> list[tuple[str, float]]:
        """Return the replies to the utterances that are most like this one, best first, with weights that sum to 1."""
        cosines = self.index @ self.tfidf.transform([utterance]).toarray()[0]
        rows = np.argsort(-cosines, kind="stable")[:NEIGHBOURS]
        weights = cosines[rows] ** SHARPNESS + 1e-9
        return [(self.replies[row], weight) for row, weight in zip(rows, weights / weights.sum(), strict=True)]

    def retrieve(self, utterance: str) -> str:
        """Return the reply to the nearest utterance."""
        return self.near(utterance)[0][0]


exchanges = cache(Exchanges)


def ngrams(tokens: torch.Tensor) -> torch.Tensor:
    """Return a number for each word and each bigram. (..., L) -> (..., 2L - 1)"""
    return torch.cat([tokens, tokens[..., :-1] * BASE + tokens[..., 1:]], -1)


class Relevance(Term):
    """How many words and bigrams a reply shares with a near reply, on average."""

    def __init__(self, known: Exchanges) -> None:
        super().__init__()
        self.known = known

    def prepare(self, sources) -> None:
        tables = []
        for row, start in enumerate(sources.sentences):
            shares = Counter()
            for reply, weight in self.known.near(start.input):
                tokens = torch.tensor(sources.ids(row, tokenize(reply).words))
                shares.update(dict.fromkeys(ngrams(tokens).tolist(), weight))
            tables.append(dict(shares.most_common(NGRAMS)))
        # Both are (rows, n-grams).
        self.ngrams = sources.tensor([list(table) for table in tables], value=-1)
        self.shares = torch.zeros(self.ngrams.shape, device=self.ngrams.device)
        for row, table in enumerate(tables):
            self.shares[row, : len(table)] = torch.tensor(list(table.values()))

    def forward(self, candidates) -> torch.Tensor:
        present = (ngrams(candidates.tokens)[..., None] == self.ngrams[candidates.rows, None, None]).any(2)
        return (present * self.shares[candidates.rows, None]).sum(2)


class Length(Term):
    """Minus the distance from a number of words."""

    def __init__(self, words: int) -> None:
        super().__init__()
        self.words = words

    def forward(self, candidates) -> torch.Tensor:
        return -(candidates.lengths - self.words).abs().float()


class Reply(Task):
    """Reply to an utterance."""

    name = column = "reply"
    settings = {
        "method": "word-search",
        "models.fluency": "lstm",
        "lm.epochs": 2,
        "objective.per_word": False,
        "edits": {"top_k": 20, "common_words": 4096},
        "search": {"rule": "hill-climbing", "greedy": True, "steps": 30, "rescore": 10, "margin": None},
        "search.by_sentence": False,
    }

    class Options(Task.Options):
        exchanges: Annotated[str, NoFlag()] = ""
        """A TSV file of utterances and their replies."""
        words: int = 11
        """The length to aim at."""

    def start(self, source: str) -> str:
        return exchanges(self.options.exchanges).retrieve(source)

    def terms(self) -> dict:
        return {
            "fluency": (Fluency(self.models.scorer), 1),
            "relevance": (Relevance(exchanges(self.options.exchanges)), 15),
            "length": (Length(self.options.words), 3),
        }

    def edits(self) -> dict:
        return self.word_edits()

    def refusal(self, source: str, text: str) -> None:
        """A reply need not repeat the utterance's names and numbers."""

    @classmethod
    def baselines(cls, benchmark, options) -> dict:
        retrieved = [exchanges(options.exchanges).retrieve(source) for source in benchmark.sources]
        return {"echo": benchmark.sources, "retrieval": retrieved}

    @classmethod
    def metrics(cls, benchmark, outputs) -> dict:
        return {"BLEU-2": corpus_bleu(outputs, benchmark.references, order=2), "distinct-2": distinct_2(outputs)}


def distinct_2(texts: list[str]) -> Pooled:
    """Return the percentage of all bigrams that are distinct. The rows that hold a bigram share its one count."""
    rows = [list(pairwise(tokenize(text).words)) for text in texts]
    counts = Counter(bigram for row in rows for bigram in row)
    shares = [[sum(1 / counts[bigram] for bigram in row), len(row)] for row in rows]
    return Pooled(np.array(shares), lambda means: 100 * means[..., 0] / means[..., 1].clip(min=1e-9))


def main() -> None:
    given = arguments("dialogue", __doc__, TRAIN)
    train = given.data / TRAIN
    task = ["--run", given.run, "--set", "tasks=[examples.dialogue.Reply]", "--set", "task=reply"]
    upsa("fit", train, "--column", "reference", *task, "--set", f"reply.exchanges={train.resolve()}")
    upsa("search", given.data, "--split", given.split, "--rows", given.rows, *task)


if __name__ == "__main__":
    main()
