"""UPSA: unsupervised paraphrasing by simulated annealing (Liu et al., 2020), and other searches for its objective.

docs/researcher.md lists where it departs from the paper.
"""

from lightning_upsa.config import Config
from lightning_upsa.config.search import ADVERSARY, BEAMS
from lightning_upsa.errors import UpsaError
from lightning_upsa.objective.term import Term
from lightning_upsa.objective.terms.diversity import Diversity
from lightning_upsa.objective.terms.fluency import Fluency
from lightning_upsa.objective.terms.keywords import KeywordSimilarity
from lightning_upsa.objective.terms.similarity import SentenceSimilarity
from lightning_upsa.search.acceptance import Annealing
from lightning_upsa.search.edits import Delete
from lightning_upsa.search.latent import LatentSearch
from lightning_upsa.search.methods.guided import beam_start
from lightning_upsa.search.methods.parts import Models, Recipe, assemble, weighted_terms, word_edits

STRIDE = 0.5  # how far a step moves the latent vector. At 1 each step is a fresh sample of the input's posterior.


def upsa(models: Models, config: Config) -> Recipe:
    """Return the search that inserts, replaces and deletes words, under the config's acceptance rule."""
    if config.search.rule == "tree":
        raise UpsaError("a tree search for UPSA's objective is a method of its own: use --config mcts")
    return _by_words(models, config)


def adversarial(models: Models, config: Config) -> Recipe:
    """Return the UPSA search, after checking that its guide is the discriminator."""
    if config.guide.kind != ADVERSARY:
        raise UpsaError(f"the adversarial method's guide is the {ADVERSARY}: for another, set method=upsa")
    return upsa(models, config)


def cgmh(models: Models, config: Config) -> Recipe:
    """Return Metropolis-Hastings sampling over the same edits (Miao et al., 2019). conf/cgmh.yaml has its weights."""
    return _by_words(models, _with_search(config, rule="sampling"))


def mcts(models: Models, config: Config) -> Recipe:
    """Return Monte Carlo tree search over the same edits."""
    return _by_words(models, _with_search(config, rule="tree"))


def latent(models: Models, config: Config) -> Recipe:
    """Return annealing on the latent vector of a sentence VAE."""
    if config.search.mode == "static":
        raise UpsaError(f"static mode anneals or climbs by single words: set search.mode=fast for {config.method}")
    strategy = LatentSearch(models.vae, Annealing(config.search.temperature), config.search.steps, STRIDE)
    return assemble(models, config, _terms(models, config), word_edits(models, config.edits), strategy=strategy)


def vae(models: Models, config: Config) -> Recipe:
    """Return one sample from a sentence VAE."""
    return latent(models, _with_search(config, steps=1))


def direct(models: Models, config: Config) -> Recipe:
    """Return the seq2seq guide's likeliest outputs, with no search."""
    start, unused = beam_start(models, config, config.guide.beams or BEAMS), {Delete(config.edits): 1}
    stepless = _with_search(config, rule="annealing", steps=0)
    return assemble(models, stepless, _terms(models, config), unused, start=start)


def _by_words(models: Models, config: Config) -> Recipe:
    return assemble(models, config, _terms(models, config), word_edits(models, config.edits))


def _terms(models: Models, config: Config) -> dict[str, tuple[Term, float]]:
    """Return the four terms of UPSA's objective, with their weights."""
    weights = config.objective
    return weighted_terms(
        fluency=(lambda: Fluency(models.scorer), weights.fluency),
        keywords=(
            lambda: KeywordSimilarity(models.vectors, weights.keyword_share, weights.noun_keywords),
            weights.keywords,
        ),
        sentence=(lambda: SentenceSimilarity(models.comparer), weights.sentence),
        diversity=(Diversity, weights.diversity),
    )


def _with_search(config: Config, **settings: object) -> Config:
    return config.model_copy(update={"search": config.search.model_copy(update=settings)})
