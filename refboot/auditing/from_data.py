"""The raw data as evidence: the ideal bootstrap, exact where an engine reaches it quickly."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..api.bootstrap import BootstrapResult, Run, solve
from ..api.exact import exact_bootstrap
from ..api.result import Result
from ..expressions.aggregated import Aggregated
from ..expressions.statistic import estimates
from ..ideal.unlisted import UnlistedDistribution
from ..inference.conventions import Conventions
from ..inference.methods import classical, is_point
from ..numeric.distribution import Distribution, tally
from ..numeric.errors import RefbootError
from ..numeric.exact import root, to_float
from ..numeric.moments import moments
from ..resampling.rows import Balanced, Ordinary
from ..streams.shake import Shake
from .adjusted import adjusted_tail, tie_rules
from .allowed import Allowed, Trial, hull, point, unknown
from .basis import Basis, Request, Variant, loose_variant, normal_variants, normal_width
from .designs import Design
from .moment_ranges import Moments, Points, standardised
from .quantile_ranges import Quantiles, fixed_tail

# The reference simulation has a stream of its own, which no audited run is likely to share.
STREAM = Shake(0, "/audit")
EXACT_SECONDS = 0.25  # by the engines' own estimate, which depends on the problem alone
MOST_RESAMPLES = 50_000
_LEAST_RESAMPLES = 2000
_DRAWS = 20_000_000  # rows drawn for one reference by a kernel; a function gets 1/20 of that
_NESTED_DRAWS = 150_000  # the same, where each resample needs a standard error of its own
_LEAST_NESTED = 500
_REGRESSION_ROWS = 200  # past this, the acceleration by regression is within its noise of 0
_REGRESSION_RESAMPLES = 4000


def reference_size(rows: int, has_kernel: bool) -> int:
    return max(_LEAST_RESAMPLES, min(MOST_RESAMPLES, _DRAWS // (rows if has_kernel else 20 * rows)))


@dataclass(eq=False)
class DataBasis(Basis):
    design: Design
    size: int | None = None  # of the reference simulation, if the caller has chosen it
    _studentized: dict[str, list[tuple[str, Quantiles, float]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.name, problem = self.design.name, self.design.problem
        is_balanced = isinstance(problem.scheme, Balanced)  # the same limit, and no more error
        self.problem = replace(problem, scheme=Ordinary()) if is_balanced else problem
        self.rows: int = sum(map(len, problem.samples))
        self.has_groups = self.design.is_r_only or problem.paired is not None

    # The reference.

    def _simulate(self, count: int) -> BootstrapResult:
        return solve(self.problem, Run(STREAM, count, Conventions(undefined="drop")))[0]

    @cached_property
    def _simulated(self) -> BootstrapResult:
        problem = self.problem
        has_kernel = isinstance(problem.statistic, Aggregated) and problem.scheme.pools(
            problem.samples
        )
        return self._simulate(self.size or reference_size(self.rows, bool(has_kernel)))

    @cached_property
    def _exact(self) -> Result | None:
        """Never for a function: its cost is found by timing it, and an audit must repeat."""
        data, problem = self.design.data, self.problem
        if data is None or problem.text is None:
            return None
        with suppress(RefbootError):
            found: Result = exact_bootstrap(
                *(data, problem.text),
                paired=problem.paired,
                scheme=problem.scheme,
                undefined="drop",
                max_seconds=EXACT_SECONDS,
            )
            return found
        return None

    @cached_property
    def reference(self) -> Result:
        with suppress(RefbootError):
            if self._exact and not isinstance(self._exact.distribution, UnlistedDistribution):
                return self._exact
        return self._simulated

    @cached_property
    def _quantiles(self) -> Quantiles:
        return Quantiles(self.reference.distribution, self.reference.is_exact)

    @cached_property
    def _moments(self) -> Moments:
        """A closed form may stand in for simulated moments, unless rare jumps can be in it that
        the simulated shape has missed."""
        distribution = self.reference.distribution
        known = self._exact if self._exact and not self.problem.is_stepwise else self.reference
        size = None if known.is_exact else distribution.total
        mean, variance = known.moments
        return Moments(to_float(mean), root(variance), standardised(distribution), size)

    @cached_property
    def _defined_share(self) -> float:
        return 1 - float(
            getattr(self.reference, "undefined_share", 0)
            if self.reference.is_exact
            else self._simulated.n_undefined / self._simulated.n_resamples
        )

    def _defined(self, trial: Trial) -> Trial:
        """A run has only its defined replicates to go on."""
        return replace(trial, count=max(2, round(trial.count * self._defined_share)))

    # The figures.

    @cached_property
    def centre(self) -> float:
        return to_float(estimates(self.problem.statistic)[0])

    @property
    def spread(self) -> float:
        return self._moments.sd

    @property
    def shape(self) -> Points:
        return self._moments.shape

    @property
    def formula_error(self) -> float | None:
        return self.reference.formula_standard_error

    def source(self, figure: str) -> str:
        if figure in ("low", "high"):
            return "exact" if self.reference.is_exact else "simulated"
        is_simulated = self._moments.size and figure not in ("estimate", "population_sd")
        return "simulated" if is_simulated else "exact"

    def estimate(self) -> Allowed:
        return point(self.centre)

    def mean(self, trial: Trial) -> Allowed:
        return self._moments.ranges(self._defined(trial))[0]

    def standard_error(self, trial: Trial) -> Allowed:
        return self._moments.ranges(self._defined(trial))[1]

    def population_sds(self) -> Sequence[Allowed]:
        """The sd of a column, with either divisor. Of several columns, any might be meant."""
        labels = self.problem.scheme.label_columns()
        columns = [
            table.numbers(name)
            for table in self.problem.samples
            for name in table.names
            if name not in labels and table.is_numeric(name) and self.design.data is not None
        ]
        ranges = []
        for column in columns:
            variance, rows = moments(column, 2)[1], len(column)
            ranges.append(hull([point(root(variance * rows / (rows - 1))), point(root(variance))]))
        return ranges if len(ranges) == 1 else [*ranges, unknown("which population is meant", 0.0)]

    def notes(self) -> Sequence[str]:
        if self._defined_share == 1:
            return ()
        return [
            f"Resampling {self.name}, the statistic is undefined in "
            f"{100 * (1 - self._defined_share):.2g}% of the resamples; the audit takes it that "
            "those were left out."
        ]

    # The intervals.

    def methods(self) -> Sequence[str]:
        offered = (*super().methods(), "t", "rescaled")
        return [name for name in offered if name == "percentile" or not self.problem.refusal(name)]

    def is_costly(self, method: str) -> bool:
        return method == "studentized" and not self._has_formula

    @property
    def _has_formula(self) -> bool:
        return bool(self.problem.summands) and self.problem.scheme == Ordinary()

    def variants(self, request: Request) -> Iterator[Variant]:
        request = request._replace(trial=self._defined(request.trial))
        method = request.method
        try:
            if method != "percentile" and (reason := self.problem.refusal(method)):
                raise RefbootError(reason)
            if method == "normal":
                degrees = sum(len(pool.units) - 1 for pool in self.problem.units)
                yield from normal_variants(self, request, degrees)
            elif method == "t":
                rule = classical(self.reference)
                ends = {side: rule.end(request.tail, side).value for side in request.sides}
                yield Variant("", {side: point(to_float(end)) for side, end in ends.items()})
            elif method == "percentile" or is_point(self.reference):
                yield Variant("", self._percentile(request, 1))
            elif method in ("basic", "rescaled"):
                factor = root(self.problem.variance_ratio()) if method == "rescaled" else 1.0
                ends_of = self._percentile(request, -1).items()
                origin = (1 + factor) * self.centre
                yield Variant("", {side: end.moved(origin, -factor) for side, end in ends_of})
            elif method == "studentized":
                yield from self._studentized_variants(request)
            else:
                yield from self._adjusted_variants(request)
        except RefbootError as error:
            if request.claim.method:
                yield self._loose(request, f"a way to work the {method} interval here ({error})")

    def _percentile(self, request: Request, turn: int) -> dict[int, Allowed]:
        tail = fixed_tail(request.tail)
        return {
            side: self._quantiles.end(tail, turn * side, request.trial) for side in request.sides
        }

    def _loose(self, request: Request, missing: str) -> Variant:
        low, high = (
            self.reference.distribution.quantile(at) for at in (request.tail, 1 - request.tail)
        )
        return loose_variant(request, min(high - low, normal_width(self.spread, request)), missing)

    def _adjusted_variants(self, request: Request) -> Iterator[Variant]:
        reference, trial, size = self.reference, request.trial, self._quantiles.size
        distribution = reference.distribution
        split = distribution.split(reference.exact_estimate, reference.tolerance)
        share_reach = trial.score * math.sqrt(1 / trial.count + (1 / size if size else 0))
        # R estimates the acceleration from the run itself, with an sd of at most about this.
        is_noisy = request.method == "bca" and not self.problem.summands
        reaches = (share_reach, trial.score * 0.5 / math.sqrt(trial.count) if is_noisy else 0.0)
        sources = self._accelerations() if request.method == "bca" else [("", [0.0])]
        for source, accelerations in sources:
            for ties, shares in tie_rules(*split, distribution.total).items():
                choices = (shares, accelerations, trial.count, *reaches)
                ends = {
                    side: self._quantiles.end(
                        adjusted_tail(request.tail, side, *choices), side, trial
                    )
                    for side in request.sides
                }
                yield Variant(", ".join(filter(None, [source, ties])), ends)

    def _accelerations(self) -> Iterator[tuple[str, Sequence[float]]]:
        if not self.problem.has_quick_jackknife:
            raise RefbootError("its jackknife is too slow; write the statistic as an expression")
        usual, centred = self._jackknife_accelerations
        yield "", [usual]
        if not math.isclose(usual, centred, abs_tol=1e-4):
            yield "R's jackknife acceleration", [centred]
        if not self.problem.summands:  # noise in the regression pulls its acceleration towards 0
            yield "R's regression acceleration", [self._regression_acceleration, 0.0]

    @cached_property
    def _jackknife_accelerations(self) -> tuple[float, float]:
        centred = self.reference.with_conventions(acceleration="jackknife-estimate")
        return self.reference.acceleration.value, centred.acceleration.value

    @cached_property
    def _regression_acceleration(self) -> float:
        if self.rows <= _REGRESSION_ROWS:
            with suppress(RefbootError):
                run = self._simulate(self.size or _REGRESSION_RESAMPLES)
                return run.with_conventions(acceleration="regression").acceleration.value
        return self._jackknife_accelerations[1]

    def _studentized_variants(self, request: Request) -> Iterator[Variant]:
        """The tools differ in the standard error within a resample, and in that of the estimate."""
        is_stated, tail = request.claim.method is not None, fixed_tail(request.tail)
        within = ["nested"] if self.problem.is_stepwise else ["jackknife", "nested"]
        sources = ["formula", "nested"] if self._has_formula else within
        error = self.standard_error(request.trial)
        for source in sources if is_stated else sources[:1]:
            for detail, pivots, scale in self._pivots(source):
                arms = {side: pivots.end(tail, -side, request.trial) for side in request.sides}
                ends = {side: arm.moved(self.centre, -scale) for side, arm in arms.items()}
                yield Variant(detail, ends)
                if 0 < error.low <= error.high < math.inf:
                    scales = (self.spread, error.low, error.high)
                    ends = {
                        side: hull(arm.moved(self.centre, -each) for each in scales)
                        for side, arm in arms.items()
                    }
                    yield Variant(f"{detail}, scaled by the bootstrap's standard error", ends)
        if is_stated and not self._has_formula:
            yield self._loose(request, "the standard error that was used within each resample")

    def _pivots(self, source: str) -> list[tuple[str, Quantiles, float]]:
        if source not in self._studentized:
            count = max(_LEAST_NESTED, min(_REGRESSION_RESAMPLES, _NESTED_DRAWS // self.rows))
            run = self._simulated if source == "formula" else self._simulate(self.size or count)
            pivots = run.pivots(source)
            kinds = {f"by {source}": pivots.distribution}
            if (finite := _finite(pivots.distribution)) is not None:
                kinds[f"by {source}, without infinite pivots"] = finite
            scale = pivots.scale if pivots.scale > 0 else self.spread
            found = [(detail, Quantiles(kind, False), scale) for detail, kind in kinds.items()]
            self._studentized[source] = found
        return self._studentized[source]


def _finite(pivots: Distribution) -> Distribution | None:
    """R leaves out the resamples whose standard error is 0. None if that changes nothing."""
    kept = [at for at, value in enumerate(pivots.values.floats()) if math.isfinite(value)]
    if len(kept) in (0, len(pivots.values)):
        return None
    return tally(pivots.values.take(kept), [pivots.weights[at] for at in kept])
