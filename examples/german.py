"""UPSA in another language: fit a run on German sentences, and paraphrase with it.

The data has no German paraphrases, so meaning is checked against each sentence's English translation.
"""

import re
from pathlib import Path

import numpy as np
from sacrebleu import BLEU
from scipy.stats import bootstrap

from examples.common import arguments, pairs, upsa
from lightning_upsa import load

CORPUS, WORD_LIST = "train.de.txt.gz", "de-en.words.tsv.gz"
WORD = re.compile(r"\w+")
# Many German compounds are too rare for a vector. So every content word is a keyword, and none is copied elsewhere.
TUNED = {"objective": {"keyword_share": 1, "sentence": 100, "diversity": 1}, "edits.copy_words": False}


def scores(outputs: list[str], rows: list[list[str]], word_list: list[list[str]]) -> dict[str, np.ndarray]:
    """Return each row's self-BLEU, and the percentage of its English words that some word of the output translates."""
    english: dict[str, set[str]] = {}
    for word, translation in word_list:
        english.setdefault(word, {word}).add(translation)
    bleu, self_bleu, recall = BLEU(lowercase=True, effective_order=True), [], []
    for output, (source, reference) in zip(outputs, rows, strict=True):
        said = {one for word in WORD.findall(output.lower()) for one in english.get(word, [word])}
        recall.append(100 * np.mean([word in said for word in WORD.findall(reference.lower())]))
        self_bleu.append(bleu.sentence_score(output, [source]).score)
    return {"self-BLEU": np.array(self_bleu), "English recall": np.array(recall)}


def estimate(values: np.ndarray) -> str:
    """Return a mean with its 95% interval."""
    low, high = bootstrap([values], np.mean, method="percentile", random_state=0).confidence_interval
    return f"{values.mean():.2f} [{low:.2f}, {high:.2f}]"


def main() -> None:
    given = arguments("german", __doc__, CORPUS, WORD_LIST)
    upsa("fit", given.data / CORPUS, "--run", given.run, "--set", "data.english=false", "--set", "lm.epochs=2")

    rows = pairs(given.data / f"{given.split}.tsv")[: given.rows]
    sources = [source for source, _ in rows]
    outputs = [results[0] for results in load(given.run, TUNED).paraphrase(sources)]
    Path(given.run, f"{given.split}.txt").write_text("".join(f"{output}\n" for output in outputs), "utf-8")

    for source, output in zip(sources[:5], outputs, strict=False):
        print(f"   {source}\n-> {output}\n")
    word_list = pairs(given.data / WORD_LIST)
    ours, copy = scores(outputs, rows, word_list), scores(sources, rows, word_list)
    print("|metric|UPSA|copy|paired difference|\n|---|---|---|---|")
    for name in ours:
        print(f"|{name}|{estimate(ours[name])}|{estimate(copy[name])}|{estimate(ours[name] - copy[name])}|")
    print(f"\nRows: {len(rows)}. Brackets hold 95% intervals.")


if __name__ == "__main__":
    main()
