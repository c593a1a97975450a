"""The models of one request. Each is loaded when a recipe first asks for it, so a recipe pays for those it uses."""

from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import torch
from torch import nn

from lightning_upsa.config import Config
from lightning_upsa.config.search import GUIDES, LSTM, VECTORS, GuideKind
from lightning_upsa.errors import Untrained, UpsaError
from lightning_upsa.extras import explaining_imports
from lightning_upsa.models.causal import Reader
from lightning_upsa.models.checkpoints import NETWORKS, CheckpointGuide, load_guide
from lightning_upsa.models.critic import Critic
from lightning_upsa.models.devices import device_of, is_mixed
from lightning_upsa.models.embeddings import WordVectors
from lightning_upsa.models.encoder import Encoder
from lightning_upsa.models.hub import identity, load_pretrained
from lightning_upsa.models.kernels.int8 import has_int8, quantize
from lightning_upsa.models.kernels.linear import speed_up
from lightning_upsa.models.kernels.lstm_steps import SteppedLm
from lightning_upsa.models.lm import BidirectionalLstm
from lightning_upsa.models.loading.cache import ModelCache
from lightning_upsa.models.loading.vectors import HUB, fit_vectors, hub_model, load_vectors, make_vectors
from lightning_upsa.models.masked import MaskedLm
from lightning_upsa.models.regressor import Regressor
from lightning_upsa.models.scoring.causal import CausalScorer
from lightning_upsa.models.scoring.lstm import LstmScorer
from lightning_upsa.models.scoring.masked import MaskedProposer
from lightning_upsa.models.scoring.protocols import Comparer, Scorer, WordProposer
from lightning_upsa.models.scoring.similarity import SentenceEncoder
from lightning_upsa.models.scoring.static import StaticScorer
from lightning_upsa.models.scoring.vectors import MeanVectors
from lightning_upsa.models.small_writer import SmallWriter
from lightning_upsa.models.vae import Vae
from lightning_upsa.storage.revisions import pin_revision
from lightning_upsa.storage.runs.corpus import has_lstm, load_vocabulary
from lightning_upsa.storage.runs.default import CRITIC, adapter_stage, base_model_name
from lightning_upsa.storage.runs.guides import current_guide
from lightning_upsa.storage.runs.run import Run, Stage
from lightning_upsa.storage.runs.trained import trained_stage
from lightning_upsa.text.english.frequencies import general_vocabulary
from lightning_upsa.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from lightning_upsa.models.mining.memory import Memory

M = TypeVar("M", bound=nn.Module)


def _causal_lm(name: str, setting: str) -> Reader:
    return Reader(*load_pretrained(name, "AutoModelForCausalLM", setting))


def _masked_lm(name: str, setting: str, vocabulary: Vocabulary) -> MaskedLm:
    return MaskedLm(*load_pretrained(name, "AutoModelForMaskedLM", setting), vocabulary)


class Models:
    """Lazy access to the models that a config names.

    `parts` identifies the models that have been asked for. `stages` override the run's current stages, by kind.
    """

    def __init__(self, model_cache: ModelCache, config: Config, stages: Mapping[Any, Stage] | None = None) -> None:
        self.model_cache, self.config, self.stages = model_cache, config, stages or {}
        self.device, self.mixed = device_of(config.trainer), is_mixed(config.trainer)
        self._words = self._lm.id if model_cache.run else config.data.vocabulary_size
        self.parts: dict[str, Any] = {"lm": self._words, "device": self.device.type, "mixed": self.mixed}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Return the run's vocabulary, or a general English one if there is no run."""
        if self.model_cache.run is None:
            return general_vocabulary(self.config.data.vocabulary_size)
        return self.model_cache.get("vocabulary", lambda: load_vocabulary(self._lm))

    @cached_property
    def scorer(self) -> Scorer:
        """Return the language model that scores fluency, which `models.fluency` names."""
        if self.config.models.fluency == LSTM:
            return self.lstm
        return CausalScorer(self.pretrained("models.fluency", _causal_lm))

    @cached_property
    def proposer(self) -> WordProposer:
        """Return the model that proposes words, which `models.proposals` names."""
        if self.config.models.proposals == LSTM:
            return self.lstm
        return MaskedProposer(self.pretrained("models.proposals", _masked_lm, self.vocabulary))

    @cached_property
    def comparer(self) -> Comparer:
        """Return the model of sentence similarity, which `models.similarity` names."""
        if self.config.models.similarity == VECTORS:
            return MeanVectors(self.vectors, self.config.objective.idf)
        return SentenceEncoder(self.pretrained("models.similarity", Encoder))

    @cached_property
    def vectors(self) -> WordVectors:
        """Return the vocabulary's word vectors. A run stores them on first use."""

        def load() -> tuple[Any, WordVectors]:
            name: object
            if self.model_cache.run is None and settings.source != "corpus":
                name = [settings.model_dump(), hub_model(settings)]
                table = torch.from_numpy(make_vectors(settings, self.vocabulary))
            else:
                stage = fit_vectors(self.run("vectors.source=corpus"), self._lm, settings)
                name, table = [stage.id, stage.summary], load_vectors(stage)
            return name, WordVectors(table, self.vocabulary).to(self.device)

        settings = self.config.vectors
        if settings.source.startswith(HUB):
            source = HUB + pin_revision(settings.source.removeprefix(HUB), self.config.revisions)
            settings = settings.model_copy(update={"source": source})
        self.parts["vectors"], vectors = self.model_cache.get((settings, self._words, self.device), load)
        return vectors

    @cached_property
    def memory(self) -> "Memory | None":
        """Return what is mined from the run's corpus, or None with no run."""
        run = self.model_cache.run
        if run is None:
            return None
        with explaining_imports("a search with a run's corpus"):
            from lightning_upsa.models.loading.mined import load_memory, mine

        return self.model_cache.get("mined", lambda: load_memory(mine(run, self._lm)))

    @cached_property
    def lstm(self) -> LstmScorer:
        """Return the run's LSTM as a scorer and a word proposer, in the form that `search.mode` needs."""
        int8 = self.config.search.int8 and self.config.search.mode in ("auto", "fast") and has_int8(self.device)
        model = self.load_on_device((LSTM, int8), lambda: SteppedLm(self.language_model(), self.vocabulary, int8))
        return (StaticScorer if self.config.search.mode == "static" else LstmScorer)(
            model, self.config.edits.common_words
        )

    def language_model(self) -> BidirectionalLstm:
        """Return a fresh copy of the run's LSTM, read from disk."""
        self.run(f"the {LSTM} model")
        if not has_lstm(self._lm):
            raise Untrained(LSTM)
        return BidirectionalLstm.load(self._lm.path)

    @cached_property
    def vae(self) -> Vae:
        """Return the run's sentence VAE."""
        stage = trained_stage(self.run("a VAE"), self.config, "vae")
        self.parts["vae"] = stage.id
        return self.model_cache.get((stage, self.device), lambda: Vae.load(stage.path).to(self.device))

    @cached_property
    def learned_writer(self) -> SmallWriter:
        """Return the small writer that the `learned` method trained on the run's corpus."""
        return self.small_writer(trained_stage(self.run("the learned method's writer"), self.config, "learned"))

    def small_writer(self, stage: Stage) -> SmallWriter:
        """Return the small writer that `stage` stores."""
        self.parts["small writer"] = stage.id
        return self.load_on_device(stage, lambda: SmallWriter.load(stage.path), int8=True)

    def stage(self, kind: str) -> Stage:
        """Return where the writer or the critic of that kind is stored."""
        return self.stages.get(kind) or adapter_stage(self.model_cache.run, kind)

    @cached_property
    def critic(self) -> Critic:
        """Return the critic, with its adapter merged."""
        stage = self.stage(CRITIC)
        base = self.pin("critic.base", self.config.critic.base or base_model_name(stage))
        self.parts[CRITIC] = stage.id
        return self.load_on_device(
            (stage, base), lambda: Critic.load(stage.path, "critic.base", base).merge_adapter(), int8=True
        )

    @property
    def guide_kind(self) -> GuideKind:
        """Return the kind of the guide to mix in, which a checkpoint decides."""
        return self._checkpoint().kind if self.config.guide.checkpoint else self.config.guide.kind

    def guide(self, kind: GuideKind) -> tuple[str, Any]:
        """Return the id and the model of a guide: the checkpoint's if it is of that kind, and else the run's."""
        if self.config.guide.checkpoint and (given := self._checkpoint()).kind == kind:
            if given.forms and given.forms != self.vocabulary.forms:
                raise UpsaError(f"{self.config.guide.checkpoint} has another vocabulary: pass the --run that taught it")
            return given.id, given.model
        run, task = self.run("a guide"), self.config.task
        stage = self.stages.get(kind) or self.model_cache.get((kind, task), lambda: current_guide(run, task, kind))

        def load() -> Any:
            model = NETWORKS[GUIDES[kind].model].load(stage.path).to(self.device)
            speed_up(model, self.device, mixed=False)  # 16 bits would round away the gaps between states
            if isinstance(model, Regressor):
                model.skip_unread_tokens()
            return model

        return stage.id, self.model_cache.get((stage, self.device), load)

    def _checkpoint(self) -> CheckpointGuide:
        path = Path(self.config.guide.checkpoint)
        found = self.model_cache.get((path, self.device), lambda: load_guide(path, self.config.allow))
        found.model.to(self.device)
        return found

    @property
    def encoder(self) -> Encoder:
        """Return the sentence encoder that `augment` compares rows with."""
        return self.pretrained("augment.encoder", Encoder)

    def pretrained(self, setting: str, load: Callable[..., M], *more: Hashable) -> M:
        """Return the model that a setting names, as `load(name, setting, *more)` gives it."""
        section, key = setting.split(".")
        name = self.pin(setting, getattr(getattr(self.config, section), key))
        return self.load_on_device((name, load, more), lambda: load(name, setting, *more))

    def pin(self, setting: str, name: str, shown: str | None = None) -> str:
        """Return a pretrained model's name with any revision that the config asks for. `parts` notes what loads.

        `shown` is what an error calls the setting.
        """
        name = pin_revision(name, self.config.revisions)
        self.parts[setting] = self.model_cache.get(("identity", name), lambda: identity(name, shown or setting))
        return name

    def load_on_device(self, key: Hashable, load: Callable[[], M], int8: bool = False) -> M:
        """Return the model cached under `key`, or load it, move it to the device and speed up its linear layers."""

        def load_and_speed_up() -> M:
            model = load().to(self.device)
            if int8 and has_int8(self.device) and not self.mixed:
                quantize(model)
            else:
                speed_up(model.float(), self.device, self.mixed)
            return model

        return self.model_cache.get((key, self.device, self.mixed), load_and_speed_up)

    @property
    def _lm(self) -> Stage:
        return self.model_cache.get("lm", lambda: self.run("the corpus").lm)

    def run(self, wanted: str) -> Run:
        """Return the run, or raise an error that says that `wanted` needs one."""
        if self.model_cache.run is None:
            raise UpsaError(
                f"{wanted} is learned from a corpus: pass --run, after `upsa fit`, or use a pretrained model"
            )
        return self.model_cache.run
