"""What each known fault would do to a design: the correct model with one part changed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from ..numeric.special import normal_quantile
from .declarations import METHODS
from .designs import Values
from .law import Law, mixture
from .model import Model, Range, Setting, correct_model
from .references import (
    acceleration_of,
    block_law,
    difference_law,
    differences,
    estimate_of,
    exact_law,
    pivot_law,
)

MOST_ROWS_TO_LIST = 13  # where a law takes a pass over subsets or multisets


@dataclass(frozen=True)
class Suspect:
    fault: str
    # None where the fault's effect is not known. Where it has none, the model itself.
    alter: Callable[[Model, Setting], Model | None]
    variant: str = ""


def suspects() -> Iterator[Suspect]:
    """Where several fit, the first is named, so the narrower explanations come first."""
    yield from _intervals()
    yield from _summaries()
    yield from _draws()
    yield from _layouts()


def other_methods() -> Iterator[Suspect]:
    for method in METHODS:
        yield Suspect("wrong-method", partial(_as_method, method), f"it behaves as {method}")


def other_levels() -> Iterator[Suspect]:
    """Too vague to be named, but at one level and with ends alone they mimic many faults."""
    for factor in (0.4, 0.7, 1.4, 3, 4):
        yield Suspect("another level", partial(_at_another_level, factor))


def _at_another_level(factor: float, model: Model, _: Setting) -> Model | None:
    tails = _times(factor, model.tails[0])
    return replace(model, tails=tails) if tails[0] < 0.5 else None


def _tails(change: Callable[[float], Range]) -> Callable[[Model, Setting], Model]:
    return lambda model, _: replace(model, tails=change(model.tails[0]))


def _times(factor: float, tail: float) -> Range:
    return factor * tail, factor * tail


def _summaries() -> Iterator[Suspect]:
    def errors(factor: Callable[[Model, Setting], float]) -> Callable[[Model, Setting], Model]:
        return lambda model, setting: replace(model, error_factor=factor(model, setting) or 1.0)

    def rows(setting: Setting) -> int:
        return len(setting.design.values)

    yield Suspect("alpha-not-halved", _tails(partial(_times, 2)))
    yield Suspect("alpha-halved-twice", _tails(partial(_times, 0.5)))
    for level in (95, 90, 99):
        fixed = (100 - level) / 200
        yield Suspect("level-ignored", _tails(partial(_both, fixed)), f"always {level}%")
    yield Suspect("percent-units", _tails(lambda tail: (tail / 100, 1 - (1 - tail) / 100)))
    yield Suspect("ends-swapped", lambda model, _: replace(model, swaps_ends=True))
    yield Suspect("se-over-root-b", errors(lambda _, setting: setting.resamples**-0.5))
    yield Suspect("se-over-root-n", errors(lambda _, setting: rows(setting) ** -0.5))
    yield Suspect("textbook-se", errors(lambda _, setting: (1 - 1 / rows(setting)) ** -0.5))
    yield Suspect("variance-for-se", errors(_error_as_sent))


def _both(tail: float, _: float) -> Range:
    return tail, tail


def _error_as_sent(model: Model, setting: Setting) -> float:
    return model.law.sd * float(setting.design.unit)


def _intervals() -> Iterator[Suspect]:
    def bca(change: Callable[[float, Setting], Range]) -> Callable[[Model, Setting], Model | None]:
        def alter(model: Model, setting: Setting) -> Model | None:
            if model.method != "bca" or setting.statistic != "mean":
                return None
            acceleration = change(model.acceleration[0], setting)
            # Near the pole and past it, the outcome depends on what else the code does.
            is_near_pole = acceleration[1] * (0.3 - normal_quantile(model.tails[1])) > 0.9
            return None if is_near_pole else replace(model, acceleration=acceleration)

        return alter

    def pivots(power: float, model: Model, setting: Setting) -> Model | None:
        if not model.pivots:
            return None
        return replace(
            model, pivots=pivot_law(setting.design.values, power) if power else model.law
        )

    yield Suspect("pivot-not-flipped", lambda model, _: replace(model, reflects=False))
    yield Suspect("one-se-for-all", partial(pivots, 0))
    yield Suspect("sd-for-variance", partial(pivots, 0.5))
    yield Suspect("wrong-centre", lambda model, _: replace(model, centres_on_replicates=True))
    yield Suspect("z0-once", lambda model, _: replace(model, corrects_twice=False))
    yield Suspect("acc-sign", bca(lambda a, _: (-a, -a)))
    yield Suspect("acc-from-replicates", bca(lambda _, setting: _near_zero(setting)))
    yield Suspect("acc-wrong-power", bca(lambda _, setting: _fourth_powers(setting)))


def _near_zero(setting: Setting) -> Range:
    limit = 0.25 / math.sqrt(setting.resamples)  # the replicates' skewness over 6 sqrt(B)
    return -limit, limit


def _fourth_powers(setting: Setting) -> Range:
    design = setting.design
    values = design.values
    mean, scale = estimate_of(values, "mean"), float(design.unit) / (len(values) - 1)
    squares = [(value - mean) ** 2 for value in values]
    a = scale * sum(square**2 for square in squares) / (6 * sum(squares) ** 1.5 or 1)
    return a, a


def _draws() -> Iterator[Suspect]:
    def drawn(fault: str, law: Callable[[Values], Law | None], variant: str = "") -> Suspect:
        def alter(model: Model, setting: Setting) -> Model | None:
            plain = setting.design.layout == "single" and setting.scheme != "poisson"
            if not plain or setting.statistic != "mean" or model.pivots:
                return None
            found = law(setting.design.values)
            return replace(model, law=found) if found else None

        return Suspect(fault, alter, variant)

    yield drawn("skip-last", lambda values: exact_law(values[:-1], size=len(values)))
    yield drawn("skip-first", lambda values: exact_law(values[1:], size=len(values)))
    yield drawn("rounded-index", lambda values: exact_law(values + values[1:-1], size=len(values)))
    yield drawn("slot-unfilled", partial(_one_fixed, 0), "it holds the first observation")
    yield drawn("slot-unfilled", partial(_one_fixed, -1), "it holds the last observation")
    yield drawn("no-replacement", lambda values: _subsets(len(values), values), "all n of them")
    yield drawn("low-bits", _low_bits)
    yield drawn("repeats-dropped", _distinct_rows)
    yield drawn("data-deduplicated", lambda values: exact_law(tuple(set(values))))
    sizes: dict[str, Callable[[int], int]] = {
        "n - 1": lambda n: n - 1,
        "n + 1": lambda n: n + 1,
        "n/2": lambda n: n // 2,
        "n/2, rounded up": lambda n: (n + 1) // 2,
        "80% of n": lambda n: 4 * n // 5,
        "2n": lambda n: 2 * n,
    }
    for name, size in sizes.items():
        yield drawn("wrong-size", partial(_resized, size, True), f"they have {name}")
        yield drawn("no-replacement", partial(_resized, size, False), f"{name} of them")


def _resized(size: Callable[[int], int], replaced: bool, values: Values) -> Law | None:
    count = max(1, size(len(values)))
    return exact_law(values, size=count) if replaced else _subsets(count, values)


def _one_fixed(row: int, values: Values) -> Law:
    count = len(values)
    return exact_law(values, size=count - 1).moved(values[row] / count, 1 - 1 / count)


def _subsets(size: int, values: Values) -> Law | None:
    if size > len(values) or (size < len(values) and len(values) > MOST_ROWS_TO_LIST):
        return None
    return mixture((sum(subset) / size, 1) for subset in combinations(values, size))


def _low_bits(values: Values) -> Law | None:
    """Modulo a power of two, such a generator visits every index once in n steps."""
    count = len(values)
    return None if count & (count - 1) else _subsets(count, values)


def _distinct_rows(values: Values) -> Law | None:
    """A set of k rows is drawn in as many ways as there are maps from n places onto it."""
    count = len(values)
    if count > MOST_ROWS_TO_LIST:
        return None
    pairs: list[tuple[float, float]] = []
    for size in range(1, count + 1):
        ways = sum((-1) ** j * math.comb(size, j) * (size - j) ** count for j in range(size))
        pairs += [(sum(subset) / size, ways) for subset in combinations(values, size)]
    return mixture(pairs)


def _layouts() -> Iterator[Suspect]:
    def on(layout: str, change: Callable[[Model, Setting], Model]) -> Callable[..., Model | None]:
        return lambda model, setting: (
            change(model, setting) if setting.design.layout == layout else None
        )

    def apart(model: Model, setting: Setting) -> Model:
        return replace(model, law=difference_law(setting.design.values, setting.design.other))

    def together(model: Model, setting: Setting) -> Model:
        return replace(model, law=exact_law(differences(setting.design)))

    def deleted_together(model: Model, setting: Setting) -> Model:
        a = acceleration_of(differences(setting.design))
        return replace(model, acceleration=(a, a)) if model.method == "bca" else model

    def one_start_short(model: Model, setting: Setting) -> Model:
        design = setting.design
        return replace(model, law=block_law(design, len(design.values) - design.block_length))

    yield Suspect("pairs-broken", on("paired", apart))
    yield Suspect("pairs-forced", on("independent", together))
    yield Suspect("acc-joint-delete", on("independent", deleted_together))
    yield Suspect("block-last-start", on("blocks", one_start_short))


def _as_method(method: str, _: Model, setting: Setting) -> Model | None:
    design = setting.design
    if method == "studentized" and not (design.methods and method in design.methods):
        return None
    return correct_model(setting, method)
