"""The short instructions that tell the writer its task."""

from collections.abc import Iterable

INSTRUCTIONS = {
    "paraphrase": "Paraphrase",
    "correct": "Fix the grammar",
    "simplify": "Simplify",
    "summarize": "Summarize",
    "compose": "Write a sentence with these words",
}
STYLES = {
    "formal": "formally",
    "casual": "casually",
    "shorter": "in fewer words",
    "longer": "in more words",
    "headline": "as a headline",
    "ordered": "in order",
}


def instruction(task: str, styles: Iterable[str | None] = (), words: int | None = None, topic: str = "") -> str:
    """Return the instruction that goes before a text.

    `words` is the most that a summary may have, and `topic` has words to use where they fit.
    """
    parts = [INSTRUCTIONS[task], *(STYLES[style] for style in styles if style)]
    return " ".join(parts) + (f" in {words} words" if words else "") + (f" (about {topic})" if topic else "")
