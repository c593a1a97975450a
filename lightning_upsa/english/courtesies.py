"""What people put around a message and still want the same: the last resort for one too short to reword."""

from lightning_upsa.english import stance
from lightning_upsa.english.words import FUNCTION_WORDS, readings
from lightning_upsa.text.surface import opens_name, typed_like
from lightning_upsa.text.tokens import tokenize

ORDERS = ("Please {}", "Can you {}?", "Could you please {}?", "I'd like you to {}", "I need you to {}")
QUESTIONS = ("Quick question, {}", "I was wondering, {}", "Tell me, {}", "Just to check, {}")
ANSWERS = ("Okay, {}", "Well, {}", "Oh, {}")
STATEMENTS = ("Well, {}", "So, {}", "By the way, {}")
SHORT = 5  # words, below which a statement is taken for an answer


def courteous(text: str) -> list[str]:
    sentence, moods = tokenize(text), stance.moods(stance.plain(text))
    first, words = sentence.words[0], sentence.words
    if first in ("please", "hi", "hey", "hello", "ok", "okay", "well", "oh", "so") and len(words) > 1:
        return []
    ordered = moods == {stance.REQUEST} and first not in FUNCTION_WORDS and len(words) > 2 and "please" not in words
    frames: tuple[str, ...] = ANSWERS if len(words) < SHORT else STATEMENTS
    frames = ORDERS if ordered else QUESTIONS if stance.QUESTION in moods else frames
    common = sentence.tokens[0].text.istitle() and (first in FUNCTION_WORDS or readings(first))
    body = text[0].lower() + text[1:] if common and first != "i" and not opens_name(sentence) else text
    return [typed_like(text, frame.format(body.rstrip(".?!") if frame[-1] == "?" else body)) for frame in frames]
