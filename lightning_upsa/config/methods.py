"""The names of the methods, and which settings each one ignores."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lightning_upsa.config.schema import Config

WRITER, WORD_SEARCH = TASK_METHODS = "writer", "word-search"
"""The two methods that every task has."""
UPSA_METHODS = ("upsa", "adversarial", "cgmh", "mcts", "latent", "vae", "direct")
"""The methods that maximise UPSA's objective."""
PARAPHRASE_METHODS = (*UPSA_METHODS, "learned")
METHODS = (*TASK_METHODS, *PARAPHRASE_METHODS)

_WITH_OWN_RULE = ("cgmh", "mcts", "latent", "vae", "direct")
_WRITER_SECTIONS = ("effort", "writer", "endpoint", "critic")
_WORD_SECTIONS = ("search", "objective", "edits", "models", "vectors")
_SHARED = ("search.batch_size", "search.shard", "search.by_sentence", "objective.extra", "edits.extra")


def method_that_reads(key: str, config: "Config") -> str | None:
    """Return a method that reads the setting `key` if the config's method ignores it, and otherwise None."""
    method, (section, _, name) = config.method, key.partition(".")
    if section in _WRITER_SECTIONS:
        return None if method == WRITER or (method, key) == ("learned", "critic.base") else WRITER
    if section == config.task:
        only = (mark := config.options.no_flag(name)) and mark.method
        if method in PARAPHRASE_METHODS:
            return only or WRITER
        return only if method in TASK_METHODS and only != method else None
    if key == "search.rule" and method in _WITH_OWN_RULE:
        return "upsa"
    if section in ("models", "vectors") and config.is_steered:  # a user's term may ask for any model
        return None
    if section in _WORD_SECTIONS and key not in _SHARED and method in (WRITER, "learned"):
        return WORD_SEARCH
    return None
