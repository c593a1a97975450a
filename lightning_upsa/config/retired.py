"""The settings that earlier releases had and this one lacks. A user's file is told so, and a stored run is migrated."""

from collections.abc import Iterable

GONE = {  # the settings of parts that no longer exist
    *(f"paraphrase.{key}" for key in ("grammar", "phrases", "phrase_slack", "synonyms", "synonym_slack")),
    *("paraphrase.loose", "paraphrase.loose_slack", "paraphrase.borrowed", "distill.layers", "distill.pieces"),
    *("critic.entailment", "critic.similarity", "critic.fluency"),
}
SUCCESSORS = {"critic.entailment": "critic.base", "critic.similarity": "augment.encoder"}
_CONSTANTS: dict[str, dict[str, float]] = {
    "paraphrase": {"agreement": 1, "neighbours": 24, "neighbour_starts": True, "loss_share": 0.25, "slack": 1.5},
    "simplify": {"ease": 1, "entities": 1, "brevity": 0.25, "least_words": 6, "least_share": 0.5}
    | {"least_cosine": 0.7, "extract": 5, "reorder": 1, "split": 0.8, "substitute": 0.6},
    "correct": {"spelling": 3.5, "inflection": 3.5, "confusion": 5, "omission": 3, "extra": 7},
    "consensus": {"samples": 12, "temperature": 0.8, "neighbours": 32, "variety": 0.1},
    "mining": {"partners": 4, "least_cosine": 0.75, "least_sentences": 3},
    "rounds": {"epochs": 2, "learning_rate_share": 0.2, "chains": 4},
    "tree": {"widening": 0.6, "exploration": 0.05},
    "latent": {"stride": 0.5},
}
CONSTANTS = {f"{section}.{key}": value for section, own in _CONSTANTS.items() for key, value in own.items()}
"""The settings that became constants, with their values."""


def advice_on_retired(keys: Iterable[str]) -> str | None:
    """Return one line on all the retired settings among some dotted keys, or None if there are none."""
    retired = [key for key in keys if key in GONE or key in CONSTANTS]
    if not retired:
        return None
    named = ", ".join(f"{key} (now {CONSTANTS[key]})" if key in CONSTANTS else key for key in retired)
    instead = "".join(f". In place of {key} there is {SUCCESSORS[key]}" for key in retired if key in SUCCESSORS)
    return f"{named} can no longer be set: delete {'it' if len(retired) == 1 else 'them'}{instead}"
