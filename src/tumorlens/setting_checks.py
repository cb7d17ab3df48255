"""Plain messages for settings that are misspelt or out of range."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from tumorlens.errors import InputError

T = TypeVar("T")


def check_names(given: Iterable[str], known: Collection[str], prefix: str = "") -> None:
    for name in given:
        if name not in known:
            near = get_close_matches(str(name), known, n=1)
            hint = f"Did you mean '{prefix}{near[0]}'?" if near else f"Known: {', '.join(sorted(known))}."
            raise InputError(f"There is no setting '{prefix}{name}'. {hint}")


def check_types(kind: type[T], value: Any, prefix: str = "") -> T:
    """Build a dataclass or pydantic model from ``value``."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        if isinstance(own := first.get("ctx", {}).get("error"), InputError):
            raise own from None
        name = (prefix + ".".join(map(str, first["loc"]))).rstrip(".")
        if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            raise InputError(f"There is no setting '{name}'.") from None
        raise InputError(f"The setting '{name}' is {first['input']!r}. {first['msg']}.") from None
