"""A test vector: a request that involves no chance, and the replies that are right."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

from .findings import Grade
from .protocol import Request

Figures = Mapping[str, Union[float, Sequence[float]]]

ABSOLUTE = 1e-12


@dataclass(frozen=True)
class Vector:
    id: str
    request: Request  # without its id
    expected: Figures  # under refboot's defaults; empty if the right reply is an error
    variants: Sequence[tuple[Mapping[str, str], Figures]] = ()  # under named conventions
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # under any sound rule
    grade: Grade = Grade.ORDINARY
    relative: float = 1e-9  # the tolerance; 0 where the figures are whole and must be exact
    faults: Mapping[str, Figures] = field(default_factory=dict)  # what each gives; {} for anything

    @property
    def right_replies(self) -> list[Figures]:
        return [self.expected, *(figures for _, figures in self.variants)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "hard": self.grade is not Grade.ORDINARY,
            "request": {"id": self.id, **self.request},
            "expected": self.expected or {"error": True},
            "tolerance": {"relative": self.relative, "absolute": ABSOLUTE},
            "variants": [{"conventions": named, "expected": each} for named, each in self.variants],
            "ranges": self.ranges,
        }


def _object(description: str, **properties: Any) -> dict[str, Any]:
    return {
        "description": description,
        "type": "object",
        "required": list(properties),
        "properties": properties,
    }


_NUMBER = {"type": "number"}
_NUMBERS = {"type": "array", "items": _NUMBER}
_FIGURES = {
    "description": 'Fields of a reply; {"error": true} if the right reply is an error.',
    "type": "object",
    "properties": {"error": {"const": True}},
    "additionalProperties": {"anyOf": [_NUMBER, _NUMBERS]},
}
_VECTOR = _object(
    "A field is right if it is near `expected`, near a variant, or within its range.",
    id={"description": "Never reused for another request.", "type": "string"},
    hard={"description": "A miss is a weakness rather than a fault.", "type": "boolean"},
    request=_object(
        "A request of the adapter protocol.", id={"type": "string"}, op={"type": "string"}
    ),
    expected=_FIGURES,
    tolerance=_object(
        "Near means |given - expected| <= absolute + relative * |expected|.",
        relative=_NUMBER,
        absolute=_NUMBER,
    ),
    variants={
        "type": "array",
        "items": _object(
            "The reply under named conventions.",
            conventions={"type": "object", "additionalProperties": {"type": "string"}},
            expected=_FIGURES,
        ),
    },
    ranges={
        "description": "The least and greatest value of a field under any sound quantile rule.",
        "type": "object",
        "additionalProperties": {**_NUMBERS, "minItems": 2, "maxItems": 2},
    },
)
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "refboot test vectors",
    **_object(
        "The output of `refboot vectors`.",
        format={"const": "refboot.vectors"},
        format_version={"const": 1},
        vectors={"type": "array", "items": _VECTOR},
    ),
}
