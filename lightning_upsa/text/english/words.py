"""Parts of speech and inflections, from lemminflect's dictionary. Words are folded, as the models see them."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path

from lightning_upsa.text.english.lexicon import lexicon
from lightning_upsa.text.tokens import Words

OPEN, CLOSE = "<start of text>", "<end of text>"  # no token holds a space
_TAGS = {
    "VERB": {"": "VB", "s": "VBZ", "ing": "VBG", "ed": "VBD", "en": "VBN"},
    "NOUN": {"": "NN", "s": "NNS"},
    "ADJ": {"": "JJ"},
    "ADV": {"": "RB"},
}


def word_set(*groups: str) -> frozenset[str]:
    """Return the set of the words in some space-separated strings."""
    return frozenset(" ".join(groups).split())


DETERMINERS = word_set("a an the my your our his her their its this these those some any each every another no")
AUXILIARIES = word_set("am is are was were do does did has have had can could may might must shall should will would")
SUBJECTS = word_set("i you we they he she")
WH_WORDS = word_set("what which who whom whose when where why how")
PREPOSITIONS = word_set(
    "about above across after against along among around as at before behind below between by during for from in into",
    "like near of off on onto out over per since than through to toward towards under until up upon via with within",
    "without",
)
CONJUNCTIONS = word_set("and or but nor so if because although though unless while whereas whether that vs vs. versus")
FUNCTION_WORDS = DETERMINERS | AUXILIARIES | SUBJECTS | WH_WORDS | PREPOSITIONS | CONJUNCTIONS
FUNCTION_WORDS |= word_set(
    "all both most many several such it me him us them there not be been being 's 'm 're 've 'll 'd"
)
_NEGATIONS = word_set("not no never none nothing nobody neither nor cannot without dont cant didnt doesnt isnt wont")


def table_lines(name: str) -> list[str]:
    """Return the lines of a file in `tables`, without blank lines and comments."""
    text = (Path(__file__).parent / "tables" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def with_boundaries(words: Words) -> Words:
    """Return the words between the markers for the start and the end of a text."""
    return (OPEN, *words, CLOSE)


def is_negation(word: str) -> bool:
    return word.endswith("n't") or word in _NEGATIONS


@lru_cache(1 << 16)
def inflect(lemma: str, part: str, form: str) -> str | None:
    """Return a lemma's form as some part of speech, or None if the dictionary lacks it.

    `form` is "", "s", "ing", "ed" (the past) or "en" (the participle).
    """
    if not form:
        return lemma
    found, tag = lexicon().getAllInflections(lemma, part), _TAGS[part][form]
    return (found.get(tag) or found.get(tag.replace("VBN", "VBD")) or (None,))[0]


@lru_cache(1 << 17)
def readings(word: str) -> dict[tuple[str, str], str]:
    """Return the lemma for each (part of speech, form) that a word can be, or nothing if the dictionary lacks it."""
    return dict(_readings(word))


def is_listed(word: str) -> bool:
    """Return whether a word has any reading, which is far quicker to tell than which readings it has."""
    return any(_readings(word))


def _readings(word: str) -> Iterator[tuple[tuple[str, str], str]]:
    for part, lemmas in lexicon().getAllLemmas(word).items():
        for lemma, form in product(reversed(lemmas), _TAGS.get(part, ())):
            # A noun with no plural of its own, such as sheep or advice, is taken as singular.
            if inflect(lemma, part, form) == word and not (part == "NOUN" and form and lemma == word):
                yield (part, form), lemma


@lru_cache(1 << 17)
def stem(word: str) -> tuple[str, str]:
    """Return a word's likeliest lemma and form. Only nouns and verbs are reduced: bigger is not big."""
    found = readings(word)
    # A word that is a noun as it stands, such as news or goods, is no inflection of another.
    if ("VERB", "") in found or (("NOUN", "") in found and not word.endswith("ing")):
        return word, ""
    for part, form in (("NOUN", "s"), ("VERB", "s"), ("VERB", "ing"), ("VERB", "ed"), ("VERB", "en")):
        if (part, form) in found:
            return found[part, form], form.replace("en", "ed")
    plural = not found and len(word) > 3 and word.isalpha() and word.endswith("s") and word[-2] not in "sui"
    return (word[:-1], "s") if plural else (word, "")


def article(word: str) -> str:
    """Return "a" or "an", whichever goes before an ordinary word."""
    silent = word.startswith(("hour", "honest", "honor", "honour", "heir"))
    sounded = word.startswith(("uni", "use", "usu", "uti", "eu", "one", "once")) and not word.startswith(
        ("unin", "unim")
    )
    return "an" if silent or (word.startswith(tuple("aeiou")) and not sounded) else "a"
