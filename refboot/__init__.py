"""refboot: the bootstrap that other bootstraps are checked against.

Each public name is imported when it is first used, so `import refboot` costs next to nothing.
"""

from __future__ import annotations

from importlib import import_module

from .version import VERSION as __version__  # noqa: F401

TYPE_CHECKING = False  # true for type checkers; `typing` itself is slow to import
if TYPE_CHECKING:
    from .numeric.errors import OutOfReach as OutOfReach
    from .numeric.errors import RefbootError as RefbootError
    from .streams.lehmer import Lehmer as Lehmer

_HOMES = {
    "Lehmer": "streams.lehmer",
    "OutOfReach": "numeric.errors",
    "RefbootError": "numeric.errors",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
