"""arch's nested bootstrap, which gives each resample a standard error for studentizing.

After each resample arch draws one more number, and with it seeds a new `default_rng` for the
inner resamples. From the second on, the outer resamples thus differ from those of a plain run.
"""

from __future__ import annotations

import math

from ..kernels.bootstrap import Replicates
from ..numeric.errors import require_whole
from ..numeric.exact import root
from ..numeric.moments import moments
from ..numeric.vectors import Floats, collect, first_undefined, settle
from ..streams.draws import Indices
from ..streams.replays import Replay
from .bootstrap import BootstrapResult
from .standard_errors import MAX_NESTED_RESAMPLES
from .supplied import SuppliedResult

_SEED = Indices(2**31 - 1, 1)


def nested_run(result: BootstrapResult, count: int) -> SuppliedResult:
    """The outer replicates, with the standard error of each from `count` inner resamples."""
    problem, output, run = result.problem, result.output, result.run
    require_whole("the number of nested resamples", count, 2, MAX_NESTED_RESAMPLES)
    design, total = problem.scheme.design(problem.samples), run.n_resamples
    assert design is not None  # every scheme that arch has is made from a plan
    values, errors = [], []
    for *draws, (seed,) in run.stream.rows([*design.plan, _SEED], 0, total, total):
        resample = design.pick(draws)
        values.append(problem.statistic.evaluate([resample])[output][0])
        samples = tuple(table.take(rows) for table, rows in zip(problem.samples, resample))
        statistic, stream = problem.statistic.on(samples), Replay("numpy", seed)
        job = Replicates(statistic, problem.scheme, stream, count, problem.is_literal)
        inner = job(0, count)[output]
        is_defined = first_undefined(inner) is None
        errors.append(root(moments(settle(inner), 2)[1]) if is_defined else math.nan)
    return SuppliedResult(
        *(result.name, result.exact_estimate, result.conventions, None, 0, collect(values)),
        jackknife=[],
        given_acceleration=None,
        errors=Floats(errors),
        scale=result.standard_error,
    )
