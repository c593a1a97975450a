"""Whether a change to the light words keeps a sentence's grammar.

A corpus has its share of slips, and a small language model misses agreement over a distance. So verbs and pronouns
must stay as they are, a preposition may only give way to one of its kind, and an article must suit its noun.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

import regex

from lightning_upsa.english.gist import Slot, gist
from lightning_upsa.english.words import FUNCTION_WORDS, article, readings, stem, word_set
from lightning_upsa.text.tokens import Words

# Openings that take a plain verb. The gist says which of them mean the same.
_FRAME = regex.compile(
    r"""(?:^|(?<=,\ ))(?:
      how\ (?:(?:do|can|should|could|would|will)\ (?:i|you|we)|(?:does|can|should|could|would)\ one|to)
    | (?:what|which)\ (?:(?:is|'s)\ (?:the\ best|a\ good|the)\ way
                       | are\ (?:(?:some\ of\ )?the\ best|some\ good|the|some)\ ways)\ to
    | is\ it\ possible\ (?:for\ me\ )?to | is\ there\ (?:a|any)\ way\ (?:to|i\ can) | can\ i
    )(?!\S)""",
    regex.VERBOSE,
)
_GROUPS = ("is 's", "are 're", "am 'm", "have 've", "will 'll would", "can could", "in on at", "of for about")
_KINDS = {word: group.split()[0] for group in _GROUPS for word in group.split()}
_ARTICLES = word_set("a an the some any my your our")
_OPTIONAL = word_set("really actually exactly")


@lru_cache(1 << 14)
def keeps_grammar(old: Words, new: Words) -> bool:
    before, after = gist(old).slots, gist(new).slots
    if gist(old).concepts != gist(new).concepts or ("to" in after[0].gap[1:2] and "to" not in before[0].gap[1:2]):
        return False  # "How to swim?" is no sentence
    # The table knows where "what" and "which" are alike. A "would" goes with its "if".
    if (
        ("which" in old) != ("which" in new)
        or ("if" in old and old.count("would") != new.count("would"))
        or does_be(new)
    ):
        return False
    return all(
        a == b or (_shape(a.gap, at == 0) == _shape(b.gap, at == 0) and _noun_holds(before[at:], after[at:], at == 0))
        for at, (a, b) in enumerate(zip(before, after, strict=True))
    )


def does_be(words: Words) -> bool:
    """ "How can I be" has no form with "do"."""
    return "be" in words and any(a in ("do", "does") and c == "be" for a, c in zip(words, words[2:], strict=False))


@lru_cache(1 << 14)
def _shape(gap: Words, first: bool) -> Words:
    """The kinds of word in a gap, but for a final article. Inside a sentence, "how to" opens no question."""
    text = " ".join(gap[:-1] if _article(gap) else gap)
    words = (_FRAME.sub("frame", text) if first or "," in gap else text).split()
    return tuple(_KINDS.get(word, word) for word in words if word not in _OPTIONAL)


def _article(gap: Words) -> str:
    return gap[-1] if gap and gap[-1] in _ARTICLES else ""


def _noun_holds(before: Sequence[Slot], after: Sequence[Slot], first: bool) -> bool:
    """Whether the article and the number of the phrase that starts at the first of these slots are still right."""
    old, new = before[0], after[0]
    was, now = _article(old.gap), _article(new.gap)
    rest = list(takewhile(lambda slot: slot.word and not slot.gap and slot.word not in FUNCTION_WORDS, after[1:]))
    plural = any(stem(slot.word)[1] == "s" for slot in (new, *rest))
    if new.word == "best" != old.word and now != "the":
        return False
    forms = {stem(old.word)[1], stem(new.word)[1]}
    if len(forms) > 1:
        # Only a noun after a preposition has no verb to agree with.
        governed = not first and _shape(new.gap, first)[-1:] in (("in",), ("of",)) and not rest
        if forms != {"", "s"} or not governed or not (now or plural) or ("NOUN", "") not in readings(stem(new.word)[0]):
            return False
    elif was == now and now not in ("a", "an"):
        return True
    if (now and not was and not _opens_phrase(new)) or ("my" in new.gap and "my" not in old.gap):
        return False
    if now in ("a", "an"):
        return not plural and was != "the" and now == article(new.word) and not new.word.endswith("st")
    if was == "the" and (old.word.endswith("st") or old.word in ("same", "main", "top", "only")):
        return now == "the" or new.word == "good"
    if now == "some":  # "some people" are not "people"
        return False
    return bool(new.word) and was != "some" and (plural or now == "the") and not (was in ("a", "an") and first)


def _opens_phrase(slot: Slot) -> bool:
    parts = {part for part, _ in readings(slot.word)}
    return slot.word not in FUNCTION_WORDS and slot.word.isalpha() and (not parts or bool(parts & {"NOUN", "ADJ"}))
