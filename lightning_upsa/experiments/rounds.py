"""Learn from search again and again: collect with the guide, train it further, repeat."""

import logging
from typing import Any

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.search import BEAMS, DECODER, GUIDES
from lightning_upsa.errors import UpsaError
from lightning_upsa.experiments.search import compared, search
from lightning_upsa.files import Benchmark
from lightning_upsa.reporting.tracking import log_rounds
from lightning_upsa.runs.guides import current_guide
from lightning_upsa.runs.run import Run, Stage
from lightning_upsa.training.collect import collect
from lightning_upsa.training.guides import train_guide
from lightning_upsa.training.pipelines import prepared
from lightning_upsa.training.trainers import wandb_logger

log = logging.getLogger(__name__)


def rounds(run: Run, config: Config, valid: Benchmark, count: int) -> Stage:
    """Each round's guide is measured on `valid`. The best becomes the run's current one."""
    kind = config.guide.kind
    if not config.guide.k and not (config.guide.beams and kind == DECODER):
        raise UpsaError("rounds need a guide that steers the search: pass --k, such as --k 0.2, or --search-and-learn")

    section = GUIDES[kind].model
    rate = getattr(config, section).learning_rate * config.rounds.learning_rate_share
    gentler = resolve(config, {section: {"epochs": config.rounds.epochs, "learning_rate": rate}})
    direct = resolve(config, {"search.steps": 0, "guide.k": 0, "guide.beams": config.guide.beams or BEAMS})

    prepared(run, config)
    guides = [current_guide(run, config.task, kind)]
    while parent := guides[0].inputs["parent"]:  # always from the first guide, so that running again repeats nothing
        guides = [Stage(guides[0].path.with_name(parent))]
    baseline = search(run, prepared(run, resolve(config, {"guide.k": 0, "guide.beams": 0})), valid)
    results: list[dict[str, Any]] = []
    for index in range(count + 1):
        log.info("Round %d of %d.", index, count)
        if index:
            skip = config.collect.sentences + (index - 1) * config.rounds.sentences
            trajectories = collect(run, prepared(run, config, {kind: guides[-1]}), config.rounds.sentences, skip)
            guides.append(train_guide(run, gentler, kind, trajectories, parent=guides[-1]))
        modes = {"search": config} | ({"direct": direct} if kind == DECODER else {})
        scores = {
            name: compared(search(run, prepared(run, mode, {kind: guides[-1]}), valid), baseline, valid)
            for name, mode in modes.items()
        }
        results.append({"round": index, "guide": guides[-1].id, **scores})
    best = max(results, key=lambda result: result["search"]["ibleu"])["round"]
    guides[best].make_current()
    stage = run.stage("rounds", lm=run.lm.id, searches=[result["search"]["id"] for result in results])
    logged = stage.done
    stage.finish(guide=config.guide.model_dump(), margin_weight=config.seq2seq.margin_weight, best=best, rounds=results)
    stage.make_current()
    if not logged:
        with wandb_logger(run, config, "rounds", f"rounds-{stage.id}") as logger:
            if logger:
                log_rounds(logger, stage.summary)
    return stage
