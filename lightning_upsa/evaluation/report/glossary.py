"""The terms that the page uses, so that each is defined where it appears."""

import re
from typing import NamedTuple


class Definition(NamedTuple):
    """A term, a regular expression for its mentions, and its meaning."""

    term: str
    pattern: str
    meaning: str


DEFINITIONS = [
    Definition("Recipe", r"recipe", "a search's objective, edits and settings, named by the nearest shipped config."),
    Definition("Benchmark", r"benchmark", "rows that each hold an input and its references."),
    Definition("References", r"references?", "the outputs that a benchmark expects. The search never sees them."),
    Definition("Guide", r"guides?", "a model that is trained on searches or a corpus, and mixed into the objective."),
    Definition("k", r"k", "the guide's weight, from 0 (no guide) to 1 (the guide alone)."),
    Definition(
        "Sum, product", r"as a (sum|product)", "whether the guide's score is added to the objective or multiplies it."
    ),
    Definition("Unguided", r"unguided", "the same recipe on the same rows, with no guide."),
    Definition("value", r"(?<!-)value", "the guide that predicts a wording's score."),
    Definition("max-value", r"max-value", "the guide that predicts the best score that a search reaches later."),
    Definition("seq2seq", r"seq2seq", "the guide that predicts the search's output from its input."),
    Definition("adversary", r"adversary", "the guide that tells corpus sentences from a search's outputs."),
    Definition("neighbours", r"neighbours", "the guide that predicts a corpus sentence with like content."),
    Definition("Beams", r"beams", "the seq2seq's own likeliest outputs."),
    Definition("Direct", r"direct(ly)?", "the seq2seq's own output, with no search."),
    Definition("Copy", r"copy", "the trivial system that returns its input."),
    Definition("Lead", r"lead", "the trivial system that returns its input's first words."),
    Definition(
        "BLEU", r"i?BLEU", "the overlap of word sequences with the references, from 0 to 100. Higher is better."
    ),
    Definition("Self-BLEU", r"(self-|i)BLEU", "BLEU against the input. Higher means more copying, and a copy has 100."),
    Definition(
        "iBLEU, or iBLEU 0.9",
        r"iBLEU",
        "0.9 × BLEU − 0.1 × self-BLEU. Higher is better, but mere copying can raise it, so read it with self-BLEU.",
    ),
    Definition("iBLEU 0.8", r"iBLEU 0\.8", "0.8 × BLEU − 0.2 × self-BLEU, which punishes copying more."),
    Definition("ROUGE", r"ROUGE", "the words (1), word pairs (2) or longest sequence (L) shared with a reference."),
    Definition(
        "SARI", r"SARI", "how well the words that a simplification adds, keeps and deletes match the references."
    ),
    Definition("GLEU", r"GLEU", "a BLEU for corrections, which also charges for errors that are left in."),
    Definition("Reading grade", r"reading grade", "the years of school that a text calls for. Lower is easier."),
    Definition("Unchanged, untouched", r"unchanged|untouched", "the share of outputs that equal their input."),
    Definition("Keywords %", r"all keywords", "the share of keywords used, and of outputs that use all of theirs."),
    Definition("Meaning kept", r"meaning kept", "a model judges that the input and the output follow from each other."),
    Definition("Entailed", r"entailed", "a model judges that the output follows from the input."),
    Definition("Contradicted", r"contradicted", "a model judges that the input and the output conflict."),
    Definition("Paired gain", r"gains?", "a system's score minus its baseline's, averaged over the same rows."),
    Definition(
        "[low, high]",
        r"intervals?|gains?",
        "a 95% interval, from resampling the rows. A gain whose interval holds 0 may be chance.",
    ),
    Definition(
        "Objective, ln F", r"objective|ln F", "the score that a search raises, before any guide. ln F is its log."
    ),
    Definition("Step", r"(?<!training )steps?", "one proposed edit, which the search accepts or refuses."),
    Definition("Chain", r"chains?", "one search of one sentence."),
    Definition("State", r"states?", "a wording that a search visited."),
    Definition("Trajectory", r"trajector(y|ies)", "the wordings that one search visited, in order."),
    Definition(
        "Acceptance",
        r"acceptance(?! rule)",
        "the share of steps that changed the text, in all or for one kind of edit. "
        "With idle, a word that replaces itself counts too.",
    ),
    Definition("Escape", r"escapes", "a fall in the objective, followed at once by a rise to above where it was."),
    Definition("Scored candidates", r"scored candidates", "how many wordings a search scored in full, on average."),
    Definition(
        "Spearman correlation",
        r"spearman|correlation",
        "how alike two scores rank the same wordings, from −1 to 1. At 0 they are unrelated.",
    ),
    Definition("Fluency", r"fluency", "the language model's probability of the text."),
    Definition(
        "Keywords, sentence", r"keywords sentence", "how close the keywords and the whole text stay to the input."
    ),
    Definition("Diversity", r"diversity", "how far the wording is from the input's."),
    Definition("Sweep", r"sweep", "a search at each of several values of k."),
    Definition("Round", r"rounds?", "one more turn of searching with a guide and training it on the results."),
    Definition("Merit", r"merit", "iBLEU against similar corpus sentences, which needs no references."),
    Definition("In the thesis", r"in the thesis", "what Lu (2022) published, with other models and rows than these."),
    Definition("Valid, held-out", r"valid|held-out", "measured on examples that were kept out of training."),
    Definition("Loss", r"loss", "the error that training lowers."),
    Definition("Perplexity", r"perplexity", "how surprising a language model finds a text. Lower is better."),
    Definition("Backward", r"backward", "the language model that reads from right to left."),
    Definition("MSE", r"mse", "mean squared error. A useful guide's is under that of always predicting the mean."),
    Definition("Signature", r"signature", "how the scores were computed. Compare only scores that share one."),
]


class Glossary:
    """Defines a term once in each section of a page, at its first mention."""

    def __init__(self) -> None:
        self.defined: set[Definition] = set()

    def start_section(self) -> str:
        """Return no text, and forget what was defined, since a reader may jump straight here."""
        self.defined.clear()
        return ""

    def new_in(self, text: str) -> list[Definition]:
        """Return the definitions that the text needs and its section lacks so far."""
        lacking = (one for one in DEFINITIONS if one not in self.defined)
        needed = [one for one in lacking if re.search(rf"\b(?:{one.pattern})\b", text, re.IGNORECASE)]
        self.defined.update(needed)
        return needed
