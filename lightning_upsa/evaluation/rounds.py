"""Learn from search again and again: collect with the guide, train it further, repeat."""

import logging
from typing import Any

import numpy as np

from lightning_upsa.config import Config, resolve
from lightning_upsa.config.search import BEAMS, DECODER, GUIDES, NEIGHBOURS
from lightning_upsa.errors import UpsaError
from lightning_upsa.evaluation.report.tracking import log_rounds
from lightning_upsa.evaluation.search import outputs_of, paired_scores, search
from lightning_upsa.search.merit import merits
from lightning_upsa.storage.runs.guides import current_guide
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.storage.tables import Benchmark
from lightning_upsa.training.collect import collect
from lightning_upsa.training.guides import train_guide
from lightning_upsa.training.pipelines import build_pipeline
from lightning_upsa.training.trainers import wandb_logger

log = logging.getLogger(__name__)

EPOCHS, RATE_SHARE = 2, 0.2  # a round's passes, and its share of the learning rate that the guide first had
CHAINS = 4  # the seq2seq is taught the best state of so many searches of each sentence


def rounds(run: Run, config: Config, valid: Benchmark, count: int) -> Stage:
    """Run `count` further rounds, make the best guide current, and return the finished stage.

    A round's guide is kept only if it wins on `valid`'s sources by merit. The references are only for the table.
    """
    kind = config.guide.kind
    if config.guide.checkpoint:
        raise UpsaError("rounds train the run's own guides further, and no checkpoint: name one, such as --guide value")
    if kind == NEIGHBOURS:
        raise UpsaError(f"the {kind} guide learns nothing from searches: name another, such as --guide seq2seq")
    if not config.guide.k and not (config.guide.beams and kind == DECODER):
        raise UpsaError("rounds need a guide that steers the search: pass --k, such as --k 0.2, or --search-and-learn")

    section = GUIDES[kind].model
    rate = getattr(config, section).learning_rate * RATE_SHARE
    gentler = resolve(config, {section: {"epochs": EPOCHS, "learning_rate": rate}})
    direct = resolve(config, {"search.steps": 0, "guide.k": 0, "guide.beams": config.guide.beams or BEAMS})

    teaches = kind == DECODER  # the other guides learn from every state, or from results as they come
    teacher = resolve(config, {"search.chains": max(config.search.chains, CHAINS)}) if teaches else config

    models = build_pipeline(run, config).models
    guides = [current_guide(run, config.task, kind)]
    while parent := guides[0].inputs["parent"]:  # always from the first guide, so that running again repeats nothing
        guides = [Stage(guides[0].path.with_name(parent))]
    baseline = search(run, build_pipeline(run, resolve(config, {"guide.k": 0, "guide.beams": 0})), valid)

    def merit_of(searched: Stage) -> float:
        return float(np.mean(merits(models, valid.sources, [[output] for output in outputs_of(searched)])))

    unguided_merit = merit_of(baseline)
    results, best = list[dict[str, Any]](), 0
    for index in range(count + 1):
        log.info("Round %d of %d.", index, count)
        if index:
            skip = config.collect.sentences + (index - 1) * config.rounds.sentences
            searcher = build_pipeline(run, teacher, {kind: guides[best]})
            trajectories = collect(run, searcher, config.rounds.sentences, skip, by_merit=teaches)
            guides.append(train_guide(run, gentler, kind, trajectories, parent=guides[best]))
        scores: dict[str, dict[str, Any]] = {}
        for name, mode in ({"search": config} | ({"direct": direct} if teaches else {})).items():
            searched = search(run, build_pipeline(run, mode, {kind: guides[-1]}), valid)
            scores[name] = paired_scores(searched, baseline, valid) | {"merit": merit_of(searched)}
            scores[name]["against"]["merit"] = unguided_merit
        results.append({"round": index, "guide": guides[-1].id, **scores})
        if scores["search"]["merit"] > results[best]["search"]["merit"]:
            best = index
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
