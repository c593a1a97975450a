"""A sentence with its wording worn away: what the small writer learns to rebuild it from."""

from random import Random

from lightning_upsa.english.gist import gist
from lightning_upsa.english.words import FUNCTION_WORDS, WH_WORDS, is_negation, readings, stem, word_set
from lightning_upsa.text.tokens import Words, is_word

LIGHT = (0, 0.2, 0.5)  # the shares of light words that may be shown
SHUFFLES = (0, 1.5, 100)  # how far a word may stray, in places
CONTENT, LINKS = 0.97, 0.7  # the chances of showing a content word, and a word such as "with"
MARKS = word_set("what which how i you we my your should will would did was were there")


def cues(words: Words, chance: Random) -> str:
    """The content stems, some of them as a synonym, and a few of the other words, shuffled."""
    light, shuffle = chance.choice(LIGHT), chance.choice(SHUFFLES)
    shown: list[str] = []
    for slot in gist(words).slots:
        shown += [word for word in slot.gap if chance.random() < light]
        vital = is_negation(slot.word) or slot.word in WH_WORDS
        link = slot.word in FUNCTION_WORDS or not is_word(slot.word)
        if slot.word and (vital or chance.random() < (LINKS if link else CONTENT)):
            known = readings(slot.word) and not link
            shown.append(chance.choice((stem(slot.word)[0], slot.concept)) if known else slot.word)
    places = [at + chance.gauss(0, shuffle) for at in range(len(shown))]
    return " ".join(word for _, word in sorted(zip(places, shown, strict=True)))


def outline(words: Words) -> str:
    """The cues to paraphrase from: every stem in its place, and the light words that tell the kind of question."""
    shown: list[str] = []
    for slot in gist(words).slots:
        shown += [word for word in slot.gap if word in MARKS]
        shown.append(stem(slot.word)[0] if readings(slot.word) and slot.word not in FUNCTION_WORDS else slot.word)
    return " ".join(shown).strip()
