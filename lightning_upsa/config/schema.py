"""The settings. The defaults are the published ones; the files in conf/ change them."""

from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import ConfigDict, Field, create_model, field_validator, model_validator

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
from lightning_upsa.config.tasks import task_classes
from lightning_upsa.errors import UpsaError

if TYPE_CHECKING:
    from lightning_upsa.tasks.base import Task


class Config(Section):
    """All the settings. Beside the fields below, there is a section for each task, under the task's name."""

    model_config = ConfigDict(extra="allow")

    task: str = "paraphrase"
    """What is to be done to a text. Each verb sets its own."""
    tasks: list[str] = []
    """Your own subclasses of `Task`, as `module.Class`. Each layer adds to those before it."""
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
    revisions: list[Annotated[str, Field(pattern=r"^[^@\s]+@\S+$")]] = []
    """The revision of each model to take from the hub, as `NAME@COMMIT`. Any other model is at its latest."""
    data: DataConfig = DataConfig()
    models: ModelsConfig = ModelsConfig()
    lm: LmConfig = LmConfig()
    vectors: VectorsConfig = VectorsConfig()
    objective: ObjectiveConfig = ObjectiveConfig()
    edits: EditsConfig = EditsConfig()
    writer: WriterConfig = WriterConfig()
    endpoint: EndpointConfig = EndpointConfig()
    critic: CriticConfig = CriticConfig()
    augment: AugmentConfig = AugmentConfig()
    learn: LearnConfig = LearnConfig()
    learned: LearnedConfig = LearnedConfig()
    consensus: ConsensusConfig = ConsensusConfig()
    distill: DistillConfig = DistillConfig()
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
    def task_classes(self) -> "dict[str, type[Task]]":
        """Return every task by name: the built-in ones, and the user's own."""
        return task_classes(self.tasks, dir(Config) + list(Config.model_fields) if self.tasks else ())

    @property
    def task_class(self) -> "type[Task]":
        """Return the class of `task`."""
        return self.task_named(self.task)

    @property
    def options(self) -> Any:
        """Return the section of `task`, an instance of its `Options`."""
        return getattr(self, self.task)

    @property
    def is_steered(self) -> bool:
        """Return whether a guide, or a user's own term or edit, takes part in the search."""
        return bool(self.guide.k or self.guide.beams or self.objective.extra or self.edits.extra)

    @property
    def uses_writer(self) -> bool:
        """Return whether the writer drafts and the critic judges."""
        return self.method == WRITER

    @property
    def needs_writer(self) -> str | None:
        """Return a phrase for what is asked for that a search over words cannot give, or None."""
        return self.options.needs_writer or (None if self.critic.min_confidence is None else "a least confidence")

    @property
    def budget(self) -> Budget:
        """Return the effort's budget, overridden by any figures that the user has set."""
        given: dict[str, Any] = {"drafts": self.writer.drafts, "steps": self.critic.steps, "sure": self.critic.sure}
        return BUDGETS[self.effort]._replace(**{key: one for key, one in given.items() if one is not None})

    @property
    def shard(self) -> int:
        """Return how many texts are searched between two saves."""
        return self.search.shard or (1024 if self.models.fluency == LSTM and not self.uses_writer else 128)

    @property
    def code(self) -> set[str]:
        """Return the import paths of the user's code that the settings name."""
        paths = {*self.tasks, *(extra.class_path for extra in (*self.objective.extra, *self.edits.extra))}
        paths |= {path for name in self.task_classes for path in getattr(self, name).code}
        return paths | {self.method} if "." in self.method else paths

    def task_named(self, name: str) -> "type[Task]":
        """Return the class of a task that is built in, or is listed under `tasks`."""
        if name not in (known := self.task_classes):
            raise UpsaError(f"no task is named {name}: give one of {', '.join(known)}, or list yours under `tasks`")
        return known[name]

    @model_validator(mode="after")
    def _with_tasks_sections(self) -> Self:
        """Validate the extra keys as the tasks' sections, and check that `task` names a task."""
        tasks: tuple[Any, ...] = tuple(self.task_classes.values())
        sections = _sections(tasks).model_validate(self.model_extra)
        self.task_named(self.task)
        self.__pydantic_extra__ = dict(sections)
        return self

    @field_validator("method")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if "." not in name and name not in METHODS:
            raise ValueError(f"give {', '.join(METHODS)} or module.function")
        return name


@cache
def _sections(tasks: "tuple[type[Task], ...]") -> type[Section]:
    """Return a pydantic model that has a section for each task, and refuses any other key."""
    fields: dict[str, Any] = {one.name: (one.Options, Field({}, validate_default=True)) for one in tasks}
    return create_model("Sections", __base__=Section, **fields)
