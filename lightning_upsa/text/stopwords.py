"""Words that say little about a sentence's topic: a list for English, and a corpus's own for other languages."""

from collections.abc import Sequence

COMMON = 0.005  # a corpus's stop words each make up this share of it. A missed one is only kept, so few are taken.
LEAST_ENGLISH = 0.12  # the listed words make up more than this share of English text, even of headlines

_GROUPS = (
    "a an the this that these those some any each every all both either neither another other others such same own",
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers",
    "herself it its itself they them their theirs themselves one ones someone somebody something anyone anybody",
    "anything everyone everybody everything anywhere somewhere everywhere somehow",
    "what which who whom whose when where why how whether whatever whenever wherever whoever",
    "am is are was were be been being do does did doing done have has had having 's 'm 're 've 'll 'd",
    "can could may might must shall should will would ought",
    "about above across after against along among around as at before behind below beside besides between beyond by",
    "down during except for from in inside into like near of off on onto out outside over per since through",
    "throughout to toward towards under until up upon via with within",
    "and or but so yet because although though if unless while whereas than then thus therefore however also else",
    "here there now just very too quite rather really actually exactly even ever still already again only almost",
    "more most less least much many few several enough well please etc etc. vs vs.",
    "get gets getting got go goes going gone way ways best better possible know use used using want need try tell say",
    "take taken come become seem look let think help",
)
STOPWORDS = frozenset(" ".join(_GROUPS).split())
"""Negations are not here: a keyword has to survive a search, and so should they."""


def commonest(forms: Sequence[str], counts: Sequence[int]) -> frozenset[str]:
    """Return a corpus's stop words. A word with a capital is none, since it is a name, or in German a noun."""
    least = COMMON * sum(counts)
    pairs = zip(forms, counts, strict=True)
    return frozenset(form for form, count in pairs if count >= least and form and form == form.lower())


def seems_english(texts: Sequence[str]) -> bool:
    """Return whether English stop words are about as frequent in some texts as they are in English."""
    words = " ".join(texts).lower().split()
    return sum(word in STOPWORDS for word in words) >= LEAST_ENGLISH * len(words)
