"""What the settings of every study share."""

from typing import Any, ClassVar, Self, get_args, get_origin

from pydantic import BaseModel, ValidationInfo, field_validator


class StudySettings(BaseModel, extra="forbid"):
    # Values for simulated data, which only has to show that everything runs.
    QUICK: ClassVar[dict[str, Any]] = {}

    @field_validator("*", mode="before")
    @classmethod
    def _as_list(cls, given: Any, info: ValidationInfo) -> Any:
        """Kedro cuts --params at commas, so a list may come as "cnn+gru", "all", "none" or one number."""
        kind = cls.model_fields[str(info.field_name)].annotation
        item = _item_type(kind)
        if item is None or not isinstance(given, str | int | float):
            return given
        choices = [choice for choice in get_args(item) if isinstance(choice, str)]
        return {"all": choices or given, "none": []}.get(str(given), str(given).split("+"))

    def for_data(self, simulated: bool) -> Self:
        """On simulated data, each setting that the user left alone takes its quick value."""
        quick = {name: value for name, value in self.QUICK.items() if name not in self.model_fields_set}
        return self.model_copy(update=quick) if simulated else self


def _item_type(kind: Any) -> Any:
    """What a list holds, also where it is optional or bounded; None if ``kind`` is no list."""
    if get_origin(kind) is list:
        return get_args(kind)[0]
    return next(filter(None, map(_item_type, get_args(kind))), None)
