"""Find the prose of MDX: Markdown in which every tag is JSX, and indentation makes no code."""

from collections.abc import Iterator

from lightning_upsa.storage.documents import markdown
from lightning_upsa.storage.documents.spans import Span


def spans(text: str) -> Iterator[Span]:
    """Yield the spans of an MDX document."""
    return markdown.spans(text, jsx=True)
