"""refboot: the bootstrap that other bootstraps are checked against.

Each public name is imported when it is first used, so `import refboot` costs next to nothing.
"""

from __future__ import annotations

from importlib import import_module

from .version import VERSION as __version__  # noqa: F401

TYPE_CHECKING = False  # true for type checkers; `typing` itself is slow to import
if TYPE_CHECKING:
    from .api.bootstrap import BootstrapResult as BootstrapResult
    from .api.bootstrap import bootstrap as bootstrap
    from .api.exact import exact_bootstrap as exact_bootstrap
    from .api.exact_result import ExactResult as ExactResult
    from .api.jackknife import jackknife as jackknife
    from .api.permutation import permutation_test as permutation_test
    from .api.permutation_result import PermutationResult as PermutationResult
    from .api.supplied import from_replicates as from_replicates
    from .auditing.audit import audit as audit
    from .conformance.checking import check as check
    from .conformance.checking import check_function as check_function
    from .conformance.result import CheckResult as CheckResult
    from .inference.conventions import Conventions as Conventions
    from .inference.intervals import Interval as Interval
    from .models.fitted import Fit as Fit
    from .models.fitted import fit as fit
    from .models.simulation import simulate as simulate
    from .models.tolerance import tolerance_limits as tolerance_limits
    from .models.validation import cross_validate as cross_validate
    from .numeric.distribution import Distribution as Distribution
    from .numeric.errors import OutOfReach as OutOfReach
    from .numeric.errors import RefbootError as RefbootError
    from .resampling.blocks import Blocks as Blocks
    from .resampling.grouped import Clusters as Clusters
    from .resampling.grouped import Strata as Strata
    from .resampling.parametric import Parametric as Parametric
    from .resampling.rows import Balanced as Balanced
    from .resampling.rows import Ordinary as Ordinary
    from .resampling.rows import WithoutReplacement as WithoutReplacement
    from .shapes.continuous import Exponential as Exponential
    from .shapes.continuous import LogNormal as LogNormal
    from .shapes.continuous import Normal as Normal
    from .shapes.continuous import Triangular as Triangular
    from .shapes.continuous import Uniform as Uniform
    from .shapes.continuous import Weibull as Weibull
    from .shapes.discrete import Discrete as Discrete
    from .streams.lehmer import Lehmer as Lehmer
    from .streams.shake import Shake as Shake

_HOMES = {
    "audit": "auditing.audit",
    "check": "conformance.checking",
    "check_function": "conformance.checking",
    "CheckResult": "conformance.result",
    "exact_bootstrap": "api.exact",
    "ExactResult": "api.exact_result",
    "fit": "models.fitted",
    "Fit": "models.fitted",
    "simulate": "models.simulation",
    "cross_validate": "models.validation",
    "tolerance_limits": "models.tolerance",
    "permutation_test": "api.permutation",
    "PermutationResult": "api.permutation_result",
    "Weibull": "shapes.continuous",
    "Exponential": "shapes.continuous",
    "Triangular": "shapes.continuous",
    "Uniform": "shapes.continuous",
    "LogNormal": "shapes.continuous",
    "Normal": "shapes.continuous",
    "Discrete": "shapes.discrete",
    "jackknife": "api.jackknife",
    "from_replicates": "api.supplied",
    "bootstrap": "api.bootstrap",
    "WithoutReplacement": "resampling.rows",
    "Strata": "resampling.grouped",
    "Shake": "streams.shake",
    "Parametric": "resampling.parametric",
    "Ordinary": "resampling.rows",
    "Interval": "inference.intervals",
    "Distribution": "numeric.distribution",
    "Conventions": "inference.conventions",
    "Clusters": "resampling.grouped",
    "BootstrapResult": "api.bootstrap",
    "Blocks": "resampling.blocks",
    "Balanced": "resampling.rows",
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
