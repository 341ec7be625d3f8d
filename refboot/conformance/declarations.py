"""What the user says about an implementation that cannot do all that the protocol asks."""

from __future__ import annotations

from dataclasses import dataclass

from ..numeric.errors import require_choice, require_whole
from ..numeric.exact import to_probability

METHODS = ("percentile", "basic", "bca", "bc", "normal", "studentized")
STATISTICS = ("mean", "median")
DOMAINS = ("real", "positive", "unit", "binary")
SCHEMES = ("multinomial", "balanced", "poisson")

LEAST_RESAMPLES = 10
MOST_RESAMPLES = 10**6


@dataclass(frozen=True)
class Declarations:
    """None means that the implementation takes that setting from the request."""

    n_resamples: int | None = None
    level: float | None = None
    method: str | None = None
    statistic: str | None = None
    seeded: bool = True
    domain: str = "real"
    scheme: str = "multinomial"

    def __post_init__(self) -> None:
        if self.n_resamples is not None:
            count = require_whole("n_resamples", self.n_resamples, LEAST_RESAMPLES, MOST_RESAMPLES)
            object.__setattr__(self, "n_resamples", count)
        if self.level is not None:
            object.__setattr__(self, "level", float(to_probability(self.level)))
        if self.method is not None:
            require_choice("method", self.method, METHODS)
        if self.statistic is not None:
            require_choice("statistic", self.statistic, STATISTICS)
        require_choice("domain", self.domain, DOMAINS)
        require_choice("scheme", self.scheme, SCHEMES)
