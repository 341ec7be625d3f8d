"""What the two rank kernels share: the few values that a given rank nearly always takes.

A window only decides how fast a kernel is. A resample whose rank falls outside it is noticed,
and goes through the aggregate's definition.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

_STANDARD_DEVIATIONS = 3.5
_LEAST_MARGIN = 8  # draws; near the ends the binomial has a long tail


def window(ordered: Sequence[int], share: float, draws: float, most: int) -> tuple[list[int], int]:
    """Up to `most` consecutive distinct values about the quantile `share` of the sorted data,
    which cover that quantile of most resamples of `draws` draws; and its place among them."""
    margin = max(_STANDARD_DEVIATIONS * math.sqrt(draws * share * (1 - share)), _LEAST_MARGIN)
    reach = math.ceil(margin * len(ordered) / draws)
    middle = min(int(share * len(ordered)), len(ordered) - 1)
    values = sorted(set(ordered[max(0, middle - reach) : middle + reach + 1]))
    centre = values.index(ordered[middle])
    first = max(0, centre - most // 2)
    return values[first : first + most], centre - first
