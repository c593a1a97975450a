"""Whether a corrector that changes every word leaves the rest of real manuals alone. It needs no model.

python experiments/outside_prose.py FOLDER...

Each lower-case letter of prose becomes Z. No other byte may change, and nor may anything but text in what markdown-it
or docutils parses unaided.
"""

import re
import sys
from pathlib import Path

from docutils import nodes
from docutils.core import publish_doctree
from markdown_it import MarkdownIt

from lightning_upsa.storage.documents.files import Document, documents_in, format_of, read_document
from lightning_upsa.storage.tables import Reading
from lightning_upsa.tasks.correct import Correct
from lightning_upsa.tasks.pipeline.documents import Prose
from lightning_upsa.tasks.pipeline.results import Edit, Result

WORD = re.compile("[a-z]+")


def struck(document: Document) -> str:
    prose = Prose(document, Correct)
    edits = (
        [Edit(*word.span(), *word.span(), word[0], "Z" * len(word[0]), "input") for word in WORD.finditer(text)]
        for text in prose.texts
    )
    return prose.splice([Result(text, edits=own) for text, own in zip(prose.texts, edits, strict=True)])


def markup(text: str, format: str) -> list[object]:
    """Return the elements, with their code and their addresses."""
    if format == "rst":
        tree = publish_doctree(text, settings_overrides={"warning_stream": False, "report_level": 5})
        for message in list(tree.findall(nodes.system_message)):  # struck headings may become alike
            message.parent.remove(message)
        code = nodes.literal | nodes.literal_block
        return [(n.tagname, n.get("refuri"), isinstance(n, code) and n.astext()) for n in tree.findall(nodes.Element)]
    tokens = [one for block in MarkdownIt().enable("table").parse(text) for one in block.children or [block]]
    for one in tokens:
        one.content = "".join(re.findall("<[^<>]*>", one.content)) if one.type == "html_block" else one.content
    return [(one.type, one.attrs.get("href"), one.type not in ("text", "image") and one.content) for one in tokens]


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        files, letters, failed = 0, 0, []
        for path in (path for path in documents_in(Path(folder)) if path.suffix in (".md", ".rst")):
            old, new = (document := read_document(path, format_of(path), Reading())).text, struck(document)
            files, letters = files + 1, letters + new.count("Z") - old.count("Z")
            same = re.sub("[a-z]", "Z", old) == re.sub("[a-z]", "Z", new)
            failed += [path.name] * (not same or markup(old, document.format) != markup(new, document.format))
        print(f"{folder}: {files} files, {letters} letters changed, and other changes in {len(failed)}", *failed)
