"""What every group of settings has in common."""

import datetime as dt
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from aqlib.io.limits import FIRST_YEAR, LAST_YEAR

DateOrder = Literal["day-first", "month-first"]
Day = Annotated[dt.date, Field(ge=dt.date(FIRST_YEAR, 1, 1), le=dt.date(LAST_YEAR, 12, 31))]


class Section(BaseModel):
    """A group of settings. Each field's docstring becomes its line in the manual."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _heading_alone_means_defaults(cls, given: Any) -> Any:
        return {} if given is None else given
