"""What a request may hold, and what its answer does."""

from inspect import signature
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from lightning_upsa.api import Result, Rewriter
from lightning_upsa.config.tasks import Task

MOST_TEXTS, MOST_RESULTS, MOST_TERMS = 256, 10, 100


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    text: str | None = None
    texts: Annotated[list[str], Field(max_length=MOST_TEXTS)] | None = None
    n: int = Field(1, ge=1, le=MOST_RESULTS)
    keep: list[Annotated[str, Field(max_length=200)]] = Field([], max_length=MOST_TERMS)


def message_for(task: Task) -> type[Message]:
    """With the other arguments of the task's method."""
    parameters = signature(getattr(Rewriter, task)).parameters
    own: Any = {name: (one.annotation, None) for name, one in parameters.items() if one.default is None}
    return create_model(task, __base__=Message, **own)


def complaint(error: ValidationError, kind: type[Message]) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:80] or "the body"
    return f"{place}: {first['msg']}. Send a JSON object with some of {', '.join(kind.model_fields)}"


def record(result: Result) -> dict[str, Any]:
    about = {name: getattr(result, name) for name in ("changed", "skipped", "confidence", "score", "method")}
    return {"text": str(result), **about, "edits": [edit._asdict() for edit in result.edits]}
