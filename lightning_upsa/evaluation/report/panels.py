"""The line plots, by the keys that the stages log. The page and the W&B dashboard both draw these."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from lightning_upsa.config.search import THESIS_GUIDES
from lightning_upsa.evaluation.report.tables import METRIC_NAMES

GUIDES: tuple[str, ...] = THESIS_GUIDES
TRAINING_STEP = "trainer/global_step"  # Lightning's name for it in W&B
AXES = {TRAINING_STEP: "training step", "search/step": "search step", "sweep/k": "k", "rounds/round": "round"}
AXES["progress/sentences"] = "sentences searched"


@dataclass(frozen=True)
class Panel:
    """One line plot: its title, the logged key of its x axis, and that of each line."""

    title: str
    x: str
    lines: dict[str, str]  # label -> key


def _training(model: str, title: str, **figures: str) -> Panel:
    return Panel(f"{model}: {title}", TRAINING_STEP, {label: f"{model}/{name}" for label, name in figures.items()})


def _loss(model: str) -> Panel:
    return _training(model, "loss", train="train_loss", valid="valid_loss")


def _regressor(model: str) -> list[Panel]:
    return [
        _loss(model),
        _training(model, "held-out squared error", guide="valid_mse", mean="valid_mse_of_mean"),
        _training(model, "held-out rank correlation", Spearman="valid_spearman"),
    ]


def _by_k(title: str, figure: str, *baselines: str) -> Panel:
    return Panel(title, "sweep/k", {system: f"sweep/{system}/{figure}" for system in (*GUIDES, *baselines)})


def with_guides(panel: Panel, kinds: Iterable[str]) -> Panel:
    """Return a panel by k that begins with a line for each of these guides."""
    figure = panel.lines[GUIDES[0]].rpartition("/")[2]
    return replace(panel, lines={kind: f"sweep/{kind}/{figure}" for kind in (*GUIDES, *kinds)} | panel.lines)


def _by_round(metric: str) -> Panel:
    lines = {system: f"rounds/{system}/{metric}" for system in ("search", "direct", "unguided", "copy")}
    return Panel(f"{METRIC_NAMES[metric]} by round", "rounds/round", lines)


TRAINING = {
    "lm": [
        _loss("lm"),
        _training("lm", "held-out perplexity", forward="valid_perplexity", backward="valid_backward_perplexity"),
    ],
    "value": _regressor("value"),
    "max-value": _regressor("max-value"),
    "seq2seq": [_loss("seq2seq"), _training("seq2seq", "held-out perplexity", valid="valid_perplexity")],
}
FURTHER_TRAINING = {  # shown only if the run has them
    "adversary": _regressor("adversary"),
    "neighbours": [_loss("neighbours")],
    "vae": [_loss("vae")],
    "learned": [_loss("learned")],
    "distill": [_loss("distill")],
}
NAMES = {
    "lm": "language model",
    "vae": "sentence autoencoder",
    "learned": "learned writer",
    "distill": "distilled writer",
}
SEARCH = [
    Panel("Share of chains that changed", "search/step", {"acceptance": "search/step_acceptance"}),
    Panel("Mean score, ln F", "search/step", {"score": "search/step_score"}),
]
PROGRESS = [  # of a search or a collection that is still running. Only a search has references to correlate with.
    Panel(title, "progress/sentences", {name: f"progress/{name}" for name in names})
    for title, names in {
        "Acceptance ratio so far": ["acceptance"],
        "Mean final score so far, ln F": ["objective"],
        "Correlation of the score with BLEU and iBLEU so far": ["spearman_bleu", "spearman_ibleu"],
    }.items()
]
QUALITY = [_by_k(f"Figure 4.1: {METRIC_NAMES[metric]}", metric, "copy") for metric in ("bleu", "ibleu", "self_bleu")]
DYNAMICS = [
    _by_k("Correlation with BLEU", "spearman_bleu"),
    _by_k("Correlation with iBLEU", "spearman_ibleu"),
    _by_k("Changes in 100 steps", "changes"),
    _by_k("Escapes in 100 steps", "escapes"),
]
ROUNDS = [_by_round(metric) for metric in ("bleu", "ibleu", "self_bleu")]
ROUNDS += [Panel("Merit by round, with no references", "rounds/round", {"search": "rounds/search/merit"})]
