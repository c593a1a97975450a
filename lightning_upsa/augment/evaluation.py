"""Measure whether new rows help, by training quick classifiers and a tagger with and without them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from lightning_upsa.augment.examples import Added, Example
from lightning_upsa.augment.formats.tags import to_tags
from lightning_upsa.errors import UpsaError
from lightning_upsa.tasks.metrics.intervals import RESAMPLES, bounds

log = logging.getLogger(__name__)

SEEDS = 5
INVERSE_REGULARIZATION = 100  # so little shrinkage that merely repeating the rows gains next to nothing
TOLERANCE = 1e-5  # a fit that stops sooner is points worse, and the more so the more rows it has
Embed = Callable[[Sequence[str]], np.ndarray]
Counts = np.ndarray
"""(test rows, 2): a score is the first column's sum, in per cent of the second's."""


def counts(
    train: Sequence[Example], test: Sequence[Example], embed: Embed, weights: np.ndarray | None = None
) -> dict[str, Counts]:
    """Train the classifiers and the tagger that the data allows, and return each metric's counts on the test rows."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    found, known = {}, [at for at, example in enumerate(train) if example.label]
    texts, labels = [[train[at].text for at in known], [e.text for e in test]], [train[at].label for at in known]
    weights = np.ones(len(train)) if weights is None else weights
    if len({*labels}) > 1:
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|[^\w\s]{2,}").fit(texts[0])
        for name, encode in (("accuracy, bag of words", words.transform), ("accuracy, sentence encoder", embed)):
            guesses = _fit_classifier(encode(texts[0]), labels, weights[known]).predict(encode(texts[1]))
            found[name] = np.array([(guess == e.label, e.label != "") for guess, e in zip(guesses, test, strict=True)])
    if any(example.spans for example in train) and any(example.spans for example in test):
        usable = [at for at, example in enumerate(train) if not example.rejected]
        found["slot F1"] = _slots([train[at] for at in usable], test, weights[usable])
    return found


def check(train: Sequence[Example], test: Sequence[Example], name: str) -> None:
    """Raise an error if the two sets share no labels or spans to evaluate, and warn of unknown test labels."""
    labels = {example.label for example in train} - {""}
    if len(labels) > 1 and not labels & {example.label for example in test}:
        raise UpsaError(f"{name} has none of the input's labels: give --evaluate a test set that is labelled alike")
    if len(labels) < 2 and not all(any(example.spans for example in rows) for rows in (train, test)):
        raise UpsaError("there is nothing to evaluate: both files need two labels or more, or spans")
    if len(labels) > 1 and (unknown := [e.label for e in test if e.label and e.label not in labels]):
        log.warning(
            "%d test rows count as errors, since the input lacks their label, such as %r.", len(unknown), unknown[0]
        )


def gains(
    examples: Sequence[Example], added: Sequence[Added], test: Sequence[Example], embed: Embed
) -> list[list[Any]]:
    """Return a table of each score without the new rows, with them, and the gain's interval over seeds and test rows.

    These learners are deterministic, so a seed gives each original, and its new rows, a weight around 1.
    """
    grown, owners = [*examples, *(one.example for one in added)], [*range(len(examples)), *(a.source for a in added)]
    texts = list({example.text: None for example in (*grown, *test)})
    vectors, test = dict(zip(texts, embed(texts), strict=True)), [example for example in test if example.usable]
    runs, rng = [], np.random.default_rng(0)
    for _ in range(SEEDS):
        weights = rng.gamma(4, 1 / 4, len(examples))[owners]
        sets = (examples, grown)
        runs.append(
            [counts(s, test, lambda own: np.stack([*map(vectors.__getitem__, own)]), weights[: len(s)]) for s in sets]
        )
    rows = []
    for name in runs[0][0]:
        table = np.array([[found[name] for found in run] for run in runs], dtype=float)  # (seeds, 2, rows, 2)
        draws = ((rng.integers(SEEDS, size=SEEDS), rng.integers(len(test), size=len(test))) for _ in range(RESAMPLES))
        low, high = bounds(np.array([np.diff(score(table[seeds][:, :, own]).mean(0))[0] for seeds, own in draws]))
        before, after = score(table).mean(0)
        rows.append([name, before, after, f"{after - before:+.2f} [{low:+.2f}, {high:+.2f}]"])
    return rows


def score(found: Counts) -> np.ndarray:
    """Return the percentage that counts of shape (..., test rows, 2) give."""
    sums = found.sum(-2)
    return 100 * sums[..., 0] / np.maximum(sums[..., 1], 1)


def _fit_classifier(features: Any, targets: Sequence[str], weights: np.ndarray) -> Any:
    """Return a logistic regression that is fitted to the weighted rows."""
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=INVERSE_REGULARIZATION, max_iter=1000, tol=TOLERANCE).fit(
        features, targets, sample_weight=weights
    )


def _slots(train: Sequence[Example], test: Sequence[Example], weights: np.ndarray) -> Counts:
    """Return the counts for slot F1, of a tagger that labels each token from its neighbours.

    F1 is twice the exact matches, over the sum of the predicted and the true spans.
    """
    from sklearn.feature_extraction import DictVectorizer

    known, unseen = ([*map(to_tags, rows)] for rows in (train, test))
    features, targets = DictVectorizer(), [tag for _, tags in known for tag in tags]
    inputs = features.fit_transform(one for tokens, _ in known for one in _features(tokens))
    guesses: Iterator[str] = iter(targets[:1] * sum(len(tokens) for tokens, _ in unseen))
    if len(set(targets)) > 1:
        tagger = _fit_classifier(inputs, targets, weights.repeat([len(tags) for _, tags in known]))
        guesses = iter(tagger.predict(features.transform(one for tokens, _ in unseen for one in _features(tokens))))
    pairs = [(_spans([next(guesses) for _ in tags]), _spans(tags)) for _, tags in unseen]
    return np.array([(2 * len(found & wanted), len(found) + len(wanted)) for found, wanted in pairs])


def _features(tokens: list[str]) -> Iterator[dict[str, Any]]:
    """Yield each token's features: the words within two of it, its ending, and its first character's type."""
    words = ["", "", *map(str.lower, tokens), "", ""]
    for at, token in enumerate(tokens):
        near = {str(offset): word for offset, word in enumerate(words[at : at + 5], -2)}
        yield near | {"end": token[-3:].lower(), "capital": token[0].isupper(), "digit": token[0].isdigit()}


def _spans(tags: Sequence[str]) -> set[tuple[int, int, str]]:
    """Return the start, stop and type of each span. As in conlleval, an I that continues nothing begins a span."""
    spans: list[tuple[int, int, str]] = []
    for at, tag in enumerate(tags):
        if tag[0] == "I" and spans and spans[-1][1:] == (at, tag[2:]):
            spans[-1] = (spans[-1][0], at + 1, tag[2:])
        elif tag != "O":
            spans.append((at, at + 1, tag[2:]))
    return set(spans)
