"""The settings. The defaults are the published ones; the files in conf/ change them."""

from typing import Any

from pydantic import Field, field_validator

from lightning_upsa.config.efforts import (
    BUDGETS,
    AugmentConfig,
    Budget,
    CriticConfig,
    Effort,
    EndpointConfig,
    WriterConfig,
)
from lightning_upsa.config.learning import (
    CollectConfig,
    ConsensusConfig,
    DataConfig,
    DistillConfig,
    LearnConfig,
    LearnedConfig,
    LmConfig,
    RegressorConfig,
    RoundsConfig,
    Seq2SeqConfig,
    TrainerConfig,
    VaeConfig,
    VectorsConfig,
)
from lightning_upsa.config.methods import METHODS, WRITER
from lightning_upsa.config.search import (
    LSTM,
    EditsConfig,
    GuideConfig,
    ModelsConfig,
    ObjectiveConfig,
    SearchConfig,
)
from lightning_upsa.config.section import Section
from lightning_upsa.config.tasks import (
    ComposeConfig,
    CorrectConfig,
    ParaphraseConfig,
    SimplifyConfig,
    SummarizeConfig,
    Task,
)


class Config(Section):
    task: Task = "paraphrase"
    """What is to be done to a text. Each verb sets its own."""
    method: str = "upsa"
    """How it is done: a method's name, or your own function as `module.function`."""
    effort: Effort = "standard"
    """The budget of the `writer` method."""
    allow: list[str] = []
    """The import paths in a run's own settings that may be run. A run cannot set this."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Seeds training and search."""
    keep: list[str] = []
    """Terms that a search must leave as they are."""
    data: DataConfig = DataConfig()
    models: ModelsConfig = ModelsConfig()
    lm: LmConfig = LmConfig()
    vectors: VectorsConfig = VectorsConfig()
    objective: ObjectiveConfig = ObjectiveConfig()
    edits: EditsConfig = EditsConfig()
    paraphrase: ParaphraseConfig = ParaphraseConfig()
    writer: WriterConfig = WriterConfig()
    endpoint: EndpointConfig = EndpointConfig()
    critic: CriticConfig = CriticConfig()
    augment: AugmentConfig = AugmentConfig()
    learn: LearnConfig = LearnConfig()
    learned: LearnedConfig = LearnedConfig()
    consensus: ConsensusConfig = ConsensusConfig()
    distill: DistillConfig = DistillConfig()
    summarize: SummarizeConfig = SummarizeConfig()
    simplify: SimplifyConfig = SimplifyConfig()
    correct: CorrectConfig = CorrectConfig()
    compose: ComposeConfig = ComposeConfig()
    search: SearchConfig = SearchConfig()
    vae: VaeConfig = VaeConfig()
    collect: CollectConfig = CollectConfig()
    regressor: RegressorConfig = RegressorConfig()
    seq2seq: Seq2SeqConfig = Seq2SeqConfig()
    guide: GuideConfig = GuideConfig()
    rounds: RoundsConfig = RoundsConfig()
    trainer: TrainerConfig = TrainerConfig()
    _otherwise: dict[str, Any] = {}  # what would differ with the other kind of fluency model

    @property
    def steered(self) -> bool:
        """Return whether a guide, or a user's own term or edit, has a say."""
        return bool(self.guide.k or self.guide.beams or self.objective.extra or self.edits.extra)

    @property
    def judged(self) -> bool:
        """Return whether the writer drafts and the critic judges."""
        return self.method == WRITER

    @property
    def needs_writer(self) -> str | None:
        """What is asked for that a search over words cannot give."""
        asked = {
            "a reading grade": self.task == "simplify" and self.simplify.grade is not None,
            "a summary as a sentence": self.task == "summarize" and self.summarize.style == "sentence",
            "a tone or a length": self.task == "paraphrase" and bool(self.paraphrase.tone or self.paraphrase.length),
            "a least confidence": self.critic.min_confidence is not None,
        }
        return next((what for what, wanted in asked.items() if wanted), None)

    @property
    def budget(self) -> Budget:
        """The effort's, with the user's own figures in their places."""
        given: dict[str, Any] = {"drafts": self.writer.drafts, "steps": self.critic.steps, "sure": self.critic.sure}
        return BUDGETS[self.effort]._replace(**{key: one for key, one in given.items() if one is not None})

    @property
    def shard(self) -> int:
        return self.search.shard or (1024 if self.models.fluency == LSTM and not self.judged else 128)

    @property
    def code(self) -> set[str]:
        """The import paths that it names."""
        own = {self.method} if "." in self.method else set()
        own |= {self.simplify.parser} - {SimplifyConfig().parser}  # spaCy imports a package of that name
        return own | {extra.class_path for extra in (*self.objective.extra, *self.edits.extra)}

    @field_validator("method")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if "." not in name and name not in METHODS:
            raise ValueError(f"give {', '.join(METHODS)} or module.function")
        return name
