"""The base class of every group of settings."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


def _from_0_to_1(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("give a number from 0 to 1")
    return value


Share = Annotated[float, AfterValidator(_from_0_to_1)]


class Section(BaseModel):
    """A frozen group of settings that refuses unknown keys. Each field's docstring is its help."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)
