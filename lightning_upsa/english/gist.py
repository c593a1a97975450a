"""A sentence's gist: what a paraphrase may not change.

It is the content words, as concepts and in order, and marks for the kind of question, its tense and whom it is about.
The light words between them are free. Mining pairs sentences by it, and the guard holds candidates to it.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from lightning_upsa.english.synonyms import concept
from lightning_upsa.english.words import SUBJECTS, WH_WORDS, stem, word_set
from lightning_upsa.text.tokens import Words


def _marking(**marks: str) -> dict[str, frozenset[str]]:
    groups = {mark: word_set(group) for mark, group in marks.items()}
    return {word: frozenset(m for m in groups if word in groups[m]) for word in word_set(*marks.values())}


_LIGHT = _marking(
    plain="a an the some any that it to of for in on at about as do does is are am be been being 's 'm 're ,",
    there="there",
    asks="what which how",
    how="how",
    past="did was were had",
    have="have has had having 've",
    will="will would 'll 'd",
    can="can could able possible",
    should="should shall",
    i="i me my myself",
    we="we us our",
    you="you your yourself",
    my="my myself our",
    your="your yourself",
    one="one",
    filler="really actually exactly ever just please",
)
_NEGATED = {"cannot": "can", "can't": "can", "won't": "will", "shan't": "shall", "ain't": "is", "unable": "able"}
_MODALS = word_set("do does can could should would will")
_PEOPLE = word_set("i you we one")
_BEFORE_A_QUESTION = WH_WORDS | word_set(", : . ? and or but much many long often") | {""}
_HOW_TO = "how to"


@dataclass(frozen=True)
class Slot:
    """A content word, and the light words before it. The last slot of a sentence has no word."""

    gap: Words
    word: str
    concept: str


@dataclass(frozen=True)
class Gist:
    slots: tuple[Slot, ...]
    marks: frozenset[str]

    @cached_property
    def concepts(self) -> Words:
        return tuple(slot.concept for slot in self.slots[:-1])

    @cached_property
    def roles(self) -> Words:
        """The people in order of mention, if there are several: "I paid you" is not "you paid me"."""
        light = (word for slot in self.slots for word in slot.gap)
        people = tuple(person for word in light for person in _PEOPLE & _LIGHT.get(word, frozenset()))
        return people if len(set(people)) > 1 else ()

    @cached_property
    def binding(self) -> frozenset[str]:
        """The marks that must stay. "How do I" and "how can you" ask the same, but "do I" and "can you" do not."""
        free = "can should will i you one" if _HOW_TO in self.marks else "there" if "can" in self.marks else ""
        return self.marks - word_set(free, "plain filler my")

    def marks_allow(self, other: "Gist") -> bool:
        gained, lost = other.marks - self.marks, self.marks - other.marks
        if "filler" in gained or ("my" in gained and "i" not in self.marks) or "my" in lost:
            return False
        # "How do you find my card?" is not "How do I find my card?"
        recast = gained & _PEOPLE and ({"my", "your"} & self.marks or self.marks & other.marks & _PEOPLE)
        return self.binding == other.binding and self.roles == other.roles and not recast


@lru_cache(1 << 15)
def gist(words: Words) -> Gist:
    slots, start, marks = [], 0, set[str]()
    text = ("", *words, "", "")
    for at, (before, word, after, then) in enumerate(zip(text, words, text[2:], text[3:], strict=False)):
        if word in _NEGATED or word.endswith("n't"):
            marks |= _LIGHT.get(_NEGATED.get(word, word.removesuffix("n't")), frozenset())
            word = "not"
        if _is_way(word, after):
            marks |= {"how", _HOW_TO} if "asks" in marks else {"can"}
        elif word in _LIGHT and not _has_weight(word, before, after):
            marks |= _LIGHT[word]
            if word == "how" and (after == "to" or (after in _MODALS and then in _PEOPLE)):
                marks.add(_HOW_TO)
        elif not (word in ("best", "good") and _is_way(after, then)):
            slots.append(Slot(words[start:at], words[at], concept(word)))
            start = at + 1
    return Gist((*slots, Slot(words[start:], "", "")), frozenset(marks))


def _is_way(word: str, after: str) -> bool:
    """As in "a way to", and unlike "the Milky Way"."""
    return word in ("way", "ways") and (after in ("to", "of", "for", "that") or after in _PEOPLE)


def _has_weight(word: str, before: str, after: str) -> bool:
    """The number one, the possessive 's, "do" as a main verb, and a particle as in "log in", are not light."""
    if word == "one":
        return before not in _MODALS and before != "which"
    if word in ("do", "does", "did"):
        return before not in _BEFORE_A_QUESTION and after != "not" and after not in SUBJECTS
    if word == "'s":
        return before not in ("what", "who", "where", "when", "why", "how", "it", "that", "there", "he", "she")
    return word in ("in", "on") and stem(before)[0] in ("log", "sign", "check", "turn", "switch", "move", "go", "put")
