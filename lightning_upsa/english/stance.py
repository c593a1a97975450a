"""How a text is put: what it denies, whom it is about, and whether it asks, requests or states."""

import regex

from lightning_upsa.english.words import AUXILIARIES, DETERMINERS, FUNCTION_WORDS, is_negation, readings, word_set

QUESTION, REQUEST, STATEMENT = "question", "request", "statement"
PEOPLE = {
    word: person
    for person, group in {
        "I": "i me my mine myself im ive",
        "we": "we us our ours ourselves",
        "you": "you your yours yourself yourselves",
    }.items()
    for word in group.split()
}
_WORD = regex.compile(r"\w+(?:'t\b)?")
_NO_DENIAL = regex.compile(r"\bor not\b|\bnot only\b|\bno (?:matter|later than)\b|\bnor\b")
_DENIAL = regex.compile(r"\b(?:unable|(?:fail(?:s|ed|ing)?|yet) to|(?:has|have|was|are|could|would|should)nt)\b")
_HINT = regex.compile(
    r"\b(?:un(?!der|til|i)\w{4,}|\w{3,}less|i[nm](?:possible|correct|valid|active|sufficient|adequate)\w*|unless|except"
    r"|(?:fail|lack|avoid|refrain|refus|reject|declin|prevent|stopp?|miss)(?:e|e?s|ed|ing)?|den(?:y|ie[sd])|dislike[sd]?"
    r"|hardly|barely|little|few|only|wrong|against|instead|rather than|trouble|wait|free|absent)\b"
)
_AUX = rf"(?:{'|'.join(sorted(AUXILIARIES))}|wo|ca)(?:n'?t|not)?"
_WH = r"(?:what|which|who|whom|whose|when|where|why|how)"
_POLITE = regex.compile(r"(?:can|could|would|will) you\b|(?:can|could|may) (?:i|we)\b|(?:is it|would it be) possible\b")
BIDDING = regex.compile(  # "can you reset it" asks for a deed, and "can you tell me how" only for an answer
    r"(?:can|could) you (?:please )?+(?!tell|explain|let|show|help|clarify|describe|advise|recommend|suggest|give)"
)
_WISH = r"(?:i|we)(?:'d| would| really)* (?:like|love|want|need|appreciate)\b|(?:i'm|i am) (?:looking|searching) for\b"
_FRAME = regex.compile(  # the people in these belong to the asking, and are not what it is about
    rf"\b(?:(?:can|could|would|will|thank) you|do you know|{_WISH}|(?:tell|show|give|find|get|help|let|for) me"
    r"|(?:do|can|could|should|may|would|am) i|i (?:can|should)|i apologi[sz]e|i'm sorry|let's|let us)\b"
)
_CLAUSE, _MARK = regex.compile(r"[,;:.?!—]+(?:\s+|$)|\s-+\s"), regex.compile(r"[?？؟](?!\w)")
_LEAD_IN = regex.compile(r"^\W*(?:(?:and|but|so|then|now|just|also|first|ok|okay|hi|hey|hello|always|simply)\b\W*)*")
_ASKS = regex.compile(
    rf"(?!(?:do not|don'?t|do|have) (?!(?:i|you|we|they)\b))(?!may \d){_AUX} "
    rf"|(?:\w+ )?(?:(?:when|where)(?:'s| {_AUX}| to)\b|(?:what|how|why)(?:'?s)?\b)|(?:who|which|whose)\b(?<=^\w+)"
)
_INVERTED = regex.compile(rf"(?:what|how|why) {_AUX} |{_AUX} (?:i|you|we|there)\b")
_ASKS_LATE = regex.compile(rf"(?:in|on|at|for|after|if|when) .* {_WH} {_AUX} ")  # with no comma, and no mark
_WONDERS = regex.compile(rf"\b(?:wonder(?:ing)?|checking|(?:like|want|need) to know) (?:if|whether|{_WH})\b")
_ADVISES = regex.compile(rf"{_WISH}|(?:you|we) (?:should|must|need to|have to|can)\b|let's\b|let us\b")
_OBJECTS = DETERMINERS | word_set("me us it them him her all everything up down off out sure")


def plain(text: str) -> str:
    """The form that the functions below read."""
    return " ".join(text.lower().replace("’", "'").split())


def negations(text: str) -> tuple[int, int]:
    """How many outright negations there are, and how many words that could stand for one, such as "unavailable"."""
    text, denials = _DENIAL.subn("", _NO_DENIAL.sub("", text))
    return denials + sum(map(is_negation, _WORD.findall(text))), len(_HINT.findall(text))


def people(text: str, framing: bool) -> set[str]:
    """Without `framing`, the "I" of "how do I" and the "you" of "can you" are left out."""
    words = _WORD.findall(text.replace("let's", "let us") if framing else _FRAME.sub("", text))
    return {PEOPLE[word] for word in words if word in PEOPLE}


def moods(text: str) -> set[str]:
    """All that a text can be taken for. "Can you close it" is a question and a request."""
    clauses = [_LEAD_IN.sub("", clause) for clause in _CLAUSE.split(text)]
    found = [_moods(clause, at == 0) for at, clause in enumerate(clauses) if clause]
    if _MARK.search(text):
        found = [each for each in found if QUESTION in each] + [{QUESTION}]
    sure = [each for each in found if STATEMENT not in each]
    return set().union(*(sure or [*found, {STATEMENT}]))


def _moods(clause: str, first: bool) -> set[str]:
    if _POLITE.match(clause):
        return {QUESTION, REQUEST}
    if _WONDERS.search(clause):
        return {QUESTION, REQUEST, STATEMENT}
    if _ASKS.match(clause):  # a later clause may be a relative one
        return {QUESTION} if first or _INVERTED.match(clause) else {QUESTION, STATEMENT}
    if _ASKS_LATE.match(clause):
        return {QUESTION, STATEMENT}
    verb, *rest = _WORD.findall(clause) or [""]
    if verb in ("please", "kindly", "don't", "dont") or (verb == "do" and rest[:1] == ["not"]):
        return {REQUEST, STATEMENT} if {"forgive", "excuse", "note"} & {*rest[:1]} else {REQUEST}
    if _ADVISES.match(clause) or verb in ("do", "have", "be", "never"):
        return {REQUEST, STATEMENT}
    if verb in FUNCTION_WORDS or verb in ("thank", "last") or ("VERB", "") not in readings(verb):
        return {STATEMENT}
    if rest[:1] == ["for"] and ("NOUN", "") in readings(verb):  # "weather for Friday" has no verb
        return {QUESTION, REQUEST}
    if rest and (rest[0] in AUXILIARIES or rest[0] == "of"):
        return {STATEMENT}
    # "Water the roses" is an order, but "water levels rose" has another verb.
    finite = any(word in AUXILIARIES or {("VERB", "s"), ("VERB", "ed")} & readings(word).keys() for word in rest)
    return {REQUEST} if (rest and rest[0] in _OBJECTS) or (first and not finite) else {REQUEST, STATEMENT}
