"""The JSON of the server's requests and answers."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from lightning_upsa.api import Result
from lightning_upsa.config.efforts import Effort
from lightning_upsa.tasks.base import Task

MOST_TEXTS, MOST_RESULTS, MOST_TERMS = 256, 10, 100


class Message(BaseModel):
    """The fields that every task's request may have."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    text: str | None = None
    texts: Annotated[list[str], Field(max_length=MOST_TEXTS)] | None = None
    n: int = Field(1, ge=1, le=MOST_RESULTS)
    keep: list[Annotated[str, Field(max_length=200)]] = Field([], max_length=MOST_TERMS)
    seed: int | None = None
    effort: Effort | None = None
    min_confidence: float | None = None


def message_for(task: type[Task]) -> type[Message]:
    """Return the model of a task's requests, which has its options too."""
    own: dict[str, Any] = {
        name: ((field.annotation or Any) | None, Field(None, description=field.description))
        for name, field in task.Options.arguments().items()
    }
    return create_model(task.name, __base__=Message, **own)


def describe_error(error: ValidationError, kind: type[Message]) -> str:
    """Return what is wrong with a request, in one line."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:80] or "the body"
    return f"{place}: {first['msg']}. Send a JSON object with some of {', '.join(kind.model_fields)}"


def record(result: Result) -> dict[str, Any]:
    """Return a result as a JSON object for the answer."""
    about = {name: getattr(result, name) for name in ("changed", "skipped", "confidence", "score", "method")}
    return {"text": str(result), **about, "edits": [edit._asdict() for edit in result.edits]}
