"""Say in plain words whether each guide helped."""

from collections.abc import Iterator
from dataclasses import dataclass

from lightning_upsa.evaluation.report.searches import StoredSearch, newest_first, search_by_id
from lightning_upsa.evaluation.report.tables import baselines, estimate, metric_names
from lightning_upsa.evaluation.report.thesis import Result
from lightning_upsa.storage.runs.run import Run

FEWEST_ROWS = 30  # a bootstrap interval from fewer is too narrow to trust
LOWER_IS_BETTER = {"perplexity"}
BASELINE_NAMES = {"copy": "Copying the input", "lead": "Keeping the input's first words"}


@dataclass(frozen=True)
class Finding:
    """What a guide did. It completes the sentence "The value guide at k = 0.2 ..."."""

    words: str
    tone: str  # good, bad or unsure


HELPED = Finding("helped", "good")
HURT = Finding("hurt", "bad")
COPIED_MORE = Finding("scored higher, but that may be mere copying", "unsure")
COPIED_LESS = Finding("scored lower, but that may be because it copies less", "unsure")
NO_EFFECT = Finding("made no clear difference", "unsure")
TOO_FEW = Finding("was tried on too few rows to tell", "unsure")
UNPAIRED = Finding("cannot be judged yet", "unsure")


@dataclass(frozen=True)
class Verdict:
    """One guide against the unguided search."""

    kind: str
    guidance: str  # the guide and its weight, in words
    origin: str  # which of the run's results it comes from
    scores: Result  # with `against` if there is a baseline, and with `difference` if the two were paired
    search: StoredSearch | None

    @property
    def finding(self) -> Finding:
        """Return what the scores show."""
        return judge(self.scores)

    @property
    def evidence(self) -> str:
        """Return the figures behind the finding, as sentences."""
        return " ".join(_evidence(self.scores))


def judge(scores: Result) -> Finding:
    """Return what a paired comparison shows. A change in iBLEU that copying could explain is neither help nor harm."""
    if "difference" not in scores:
        return UNPAIRED
    if scores["rows"] < FEWEST_ROWS:
        return TOO_FEW
    metric, difference = _main_metric(scores), scores["difference"]
    low, high = difference["intervals"][metric]
    if low <= 0 <= high:
        return NO_EFFECT
    if metric != "ibleu":
        return HELPED if (low > 0) != (metric in LOWER_IS_BETTER) else HURT
    strict_low, strict_high = difference["intervals"]["ibleu_08"]
    if low > 0:
        return HELPED if difference["self_bleu"] <= 0 or strict_low > 0 else COPIED_MORE
    return HURT if difference["self_bleu"] >= 0 or strict_high < 0 else COPIED_LESS


def verdicts(run: Run, latest: StoredSearch | None) -> list[Verdict]:
    """Return a verdict for each guided search. A sweep has one for each guide, and rounds have one for the best."""
    found: dict[str, Verdict] = {}
    covered: set[str] = set()  # searches that a sweep or rounds speak for

    def add(kind: str, k: float, origin: str, scores: Result) -> None:
        search = search_by_id(run, scores["id"])
        guidance = search.guidance if search else f"{kind} guide at k = {k:g}"
        found.setdefault(scores["id"], Verdict(kind, guidance, origin, scores, search))

    for sweep in newest_first(run, "sweeps"):
        for kind, guide in sweep.summary["guides"].items():
            add(kind, guide["k"], "From a sweep, which chose k on other rows.", guide["test"])
            covered |= {point["id"] for point in guide["valid"]}
    for stage in newest_first(run, "rounds"):
        rounds = stage.summary
        guide, best = rounds["guide"], rounds["best"]
        add(guide["kind"], guide["k"], f"From round {best}, which searched best.", rounds["rounds"][best]["search"])
        covered |= {row[mode]["id"] for row in rounds["rounds"] for mode in ("search", "direct") if mode in row}

    for stage in newest_first(run, "searches"):
        search = StoredSearch(run, stage)
        is_latest = latest and stage == latest.stage
        if search.guide_kind and not is_latest and stage.id not in covered | found.keys():
            found[stage.id] = _of_search(search, "From an earlier search.")
    if latest and latest.guide_kind:
        found.pop(latest.stage.id, None)
        return [_of_search(latest, "From the latest search."), *found.values()]
    return list(found.values())


def _of_search(search: StoredSearch, origin: str) -> Verdict:
    scores = search.summary["scores"]
    if search.baseline:
        scores = search.paired or scores | {"against": search.baseline.summary["scores"]}
    return Verdict(search.guide_kind or "", search.guidance, origin, scores, search)


def _main_metric(scores: Result) -> str:
    return scores["main"][0]


def _evidence(scores: Result) -> Iterator[str]:
    """Yield the sentences that give the figures behind a finding."""
    metric = _main_metric(scores)
    yield _change(scores, metric, "paired gain" if metric not in LOWER_IS_BETTER else "paired change")
    if "self_bleu" in scores:
        yield _change(scores, "self_bleu", "change")
    if "difference" in scores and metric == "ibleu":
        strict = estimate(scores["difference"], "ibleu_08", signed=True).strip()
        yield f"By iBLEU 0.8, which punishes copying more, the gain is {strict}."
    trivial = baselines(scores)[0]
    name = metric_names(scores)[metric]
    yield f"{BASELINE_NAMES.get(trivial, trivial)} has {scores[trivial][metric]:z.2f} in {name}."


def _change(scores: Result, metric: str, noun: str) -> str:
    """Return a sentence on how a metric changed from the unguided search."""
    name = metric_names(scores)[metric].replace("self-BLEU", "Self-BLEU")
    if "against" not in scores:
        return f"{name} is {estimate(scores, metric).strip()}."
    before, after = scores["against"][metric], scores[metric]
    if "difference" in scores:
        change = estimate(scores["difference"], metric, signed=True).strip()
    else:
        change = f"{after - before:+z.2f}, with no interval"
    return f"{name} went from {before:z.2f} unguided to {after:z.2f}, a {noun} of {change}."
