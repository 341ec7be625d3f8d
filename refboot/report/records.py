"""Results as versioned JSON that any strict reader accepts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from ..numeric.exact import fraction_text
from ..version import VERSION

FORMAT_VERSION = 1


def record(kind: str, **fields: Any) -> dict[str, Any]:
    """A stored result: what it is, which format and release wrote it, then its fields."""
    header = {"format": f"refboot.{kind}", "format_version": FORMAT_VERSION, "refboot": VERSION}
    return {**header, **plain(fields)}


def plain(value: Any) -> Any:
    """Reduce a value to JSON's types. Infinities become "inf" and "-inf", fractions "p/q"."""
    if isinstance(value, float) and math.isinf(value):
        return "inf" if value > 0 else "-inf"
    if isinstance(value, Fraction):
        return fraction_text(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    return value


def to_json(fields: Mapping[str, Any]) -> str:
    import json

    return json.dumps(plain(fields), indent=2, allow_nan=False)
