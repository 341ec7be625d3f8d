"""Many claims at once, as Python values or as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal, InvalidOperation
from typing import Any

from ..numeric.errors import OutOfReach, RefbootError, brief
from .claims import Claim, read_claim, stated
from .stored import Stored, is_stored

MAX_CLAIMS = 10_000

Rows = Mapping[str, Mapping[str, Any]]  # the fields of each claim, by where it stands


def open_claims(claims: Any) -> Stored | Rows:
    """JSON text, a result or its dict, one mapping of fields, or several."""
    if isinstance(claims, str):
        claims = _from_json(claims)
    elif hasattr(claims, "to_json") and hasattr(claims, "report"):
        claims = claims.to_dict()
    if is_stored(claims):
        return Stored(claims)
    shared: dict[str, Any] = {}
    if isinstance(claims, Mapping):
        shared = {name: value for name, value in claims.items() if name != "claims"}
        claims = claims.get("claims", [{}])
    rows = list(claims) if isinstance(claims, Iterable) and not isinstance(claims, str) else []
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise RefbootError(
            'the claims must be a list such as [{"standard_error": "0.70"}], or a result that '
            f"refboot has stored, not {brief(claims)}"
        )
    return {f"claim {place}": {**shared, **stated(row)} for place, row in enumerate(rows, 1)}


def _from_json(text: str) -> Any:
    try:
        plain = json.loads(text)
        # 0.70 is not 0.7, so numbers keep the digits that they were written with.
        return plain if is_stored(plain) else json.loads(text, parse_float=Decimal)
    except json.JSONDecodeError as error:
        raise RefbootError(f"the claims are not valid JSON: {error}") from None
    except (ValueError, RecursionError, InvalidOperation):
        raise RefbootError("the claims hold a number too long, or nest too deep, to read") from None


def read_claims(rows: Rows, shared: Mapping[str, Any]) -> dict[str, Claim]:
    """A row's own fields win over the shared ones."""
    if len(rows) > MAX_CLAIMS:
        raise OutOfReach(
            f"there are {len(rows):,} claims; the limit is {MAX_CLAIMS:,}, so split them"
        )
    claims = {}
    for place, row in rows.items():
        with located(place):
            claims[place] = read_claim({**shared, **row})
    return claims


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except RefbootError as error:
        raise (type(error)(f"{place}: {error}") if place else error) from None
