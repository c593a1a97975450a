"""What the critic knows of a rewording of a labelled example, beside the usual signals."""

import regex

from lightning_upsa.english.wording import content_stems
from lightning_upsa.objective.constraints import Constraints, Text, mood, person
from lightning_upsa.objective.signals import Values

_WORD = regex.compile(r"\w+")
_ARTICLE = regex.compile(r"\b(?:an?|the|this|my)\b", regex.IGNORECASE)


def labelled_signals(constraints: Constraints, topic: str, text: str) -> Values:
    """A writer goes wrong by pasting in the label's name, and by moving terms that it does not understand."""
    source, new = constraints.source, Text(text)
    about, had, has = map(content_stems, (topic, source.text, text))
    terms = sorted({*constraints.terms}, key=source.text.index)
    cues = [[_WORD.findall(one.partition(term)[0].casefold())[-1:] for one in (source.text, text)] for term in terms]
    values = {
        "pasted": min(len(about & has - had), 2),
        "off_topic": bool(about & had - has),
        "terms": bool(terms),
        "reordered": terms != sorted(terms, key=text.find),
        "recued": min(sum(was != now for was, now in cues), 3),
        "articles": bool(terms) and len(_ARTICLE.findall(text)) < len(_ARTICLE.findall(source.text)),
        "mood": bool(mood(source, new)),
        "person": bool(person(source, new)),
        "terse": len(source.text.split()) < 3,
    }
    return {name: float(value) for name, value in values.items()}
