"""What the tests of `augment` share: random examples, and growth with no model."""

import re
import zlib

import torch
from torch.nn.functional import normalize

from lightning_upsa.augment.examples import Added, Example, Span, transfer_spans
from lightning_upsa.augment.formats import read_labelled
from lightning_upsa.augment.formats.columns import Columns
from lightning_upsa.storage.tables import Reading

NAMES = {"city": ["New York", "Oslo", "São Paulo", "Rio de Janeiro"], "item": ["sofa", "big tent", "# 12", "27 inch"]}
FILLERS = ["please", "send", "café", "now", "we", "need", "#", ",", "one", "more"]


class BagOfWords:
    """An encoder with no model."""

    def embed(self, texts):
        counts = torch.zeros(len(texts), 512)
        for row, text in enumerate(texts):
            for word in re.findall(r"\w+", text.lower()):
                counts[row, zlib.crc32(word.encode()) % 512] += 1
        return normalize(counts, dim=1)


def random_examples(rng, count=6, fillers=FILLERS):
    """Each has distinct values, and the first has a span of one word, and then one of three of the same kind."""
    examples = [Example("so , Oslo Rio de Janeiro", "go", (Span(5, 9, "city"), Span(10, 24, "city")))]
    while len(examples) < count:
        parts = [(word, None) for word in rng.choices(fillers, k=rng.randint(2, 4))]
        parts += [(rng.choice(NAMES[kind]), kind) for kind in rng.sample(sorted(NAMES), rng.randint(0, 2))]
        text, spans = "we ", []
        for word, kind in rng.sample(parts, len(parts)):
            spans += [Span(len(text), len(text) + len(word), kind)] * bool(kind)
            text += f"{word} "
        examples.append(Example(text.strip(), rng.choice(["go", "buy"]), tuple(spans)))
    return examples


def values(example):
    return [(example.of(span), span.kind) for span in example.spans]


def read(path, content=None, reading=None, provenance=True, **columns):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labelled(path, reading or Reading(), Columns(**columns), provenance)


def grow(data, path, leads=lambda: ["well"]):
    """Write rows that are an original with some words before it, and return them."""
    added = [
        Added(at, data.typed(transfer_spans(old, f"{lead} {old.text}")), 0.5)
        for at, old in enumerate(data.examples)
        for lead in leads()
        if old.usable
    ]
    assert all(data.fits(one.example) for one in added)
    data.write(path, added)
    return added
