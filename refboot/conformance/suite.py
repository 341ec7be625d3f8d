"""The order of a run. The cases that name a fault most directly come first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from ..numeric.errors import brief
from . import hard, p_values, ranks, streams
from .declarations import METHODS, Declarations
from .diagnosis import Judged, other_method
from .findings import SKIPPED, Finding
from .habits import conventions_of
from .power import Power, power_of
from .protocol import FIELDS, Reply, Stopped
from .sampling import findings_of, run_method, sampling_ids
from .session import Session
from .survey import Traits, survey, why_not
from .vector_checks import check_vectors
from .vectors import all_vectors

Case = Callable[[Session, Traits, str], Finding]

# These need a working `bootstrap` operation.
_BEFORE: dict[str, Case] = {
    "seed.repeats": streams.seed_repeats,
    "seed.matters": streams.seed_matters,
    "seed.shared-generator": streams.shared_generator,
    "draws.data-kept": streams.data_kept,
}
_DECODED: dict[str, Case] = {"draws.decoded": streams.decoded_draws}
_AFTER: dict[str, Case] = {
    "seed.zero": streams.seed_repeats,
    "invariance.reflection": ranks.reflection,
    "edge.outermost": ranks.outermost_replicates,
    "hard.whole-ranks": ranks.whole_ranks,
    "hard.undefined-replicates": hard.undefined_replicates,
    **dict.fromkeys(hard.HARD_INPUTS, hard.hard_input),
}
_OTHER_OPERATIONS: dict[str, Case] = {"draws.shuffle": streams.shuffles, **p_values.CASES}


def case_ids(declared: Declarations) -> list[str]:
    vectors = (vector.id for vector in all_vectors())
    return [*_BEFORE, *sampling_ids(declared), *_DECODED, *vectors, *_OTHER_OPERATIONS, *_AFTER]


@dataclass
class Progress:
    """What is known so far, which is still worth reporting if the adapter has to be stopped."""

    findings: list[Finding] = field(default_factory=list)
    conventions: dict[str, str] = field(default_factory=dict)
    power: list[Power] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    undecided: str | None = None  # why the run cannot pass, whatever its other cases show
    stopped: str | None = None


def run(session: Session) -> Progress:
    progress = Progress()
    try:
        _run(session, progress)
        session.adapter.finish()
    except Stopped as stop:
        progress.stopped = str(stop)
    finally:
        session.adapter.kill()
    return progress


def _run(session: Session, progress: Progress) -> None:
    traits, findings = survey(session), progress.findings
    progress.notes += _notes(traits)
    is_wanted = any(map(session.wants, sampling_ids(session.declared)))
    if is_wanted and not traits.offers and traits.first != Reply():
        progress.undecided = f"no bootstrap was checked, as {why_not(traits.first)}"
    findings += _cases(session, traits, _BEFORE if traits.offers else {})
    # Where replicates can be decoded, repeats are counted, which is cheaper than inferring them.
    decoded = list(_cases(session, traits, _DECODED if traits.offers else {}))
    scatter = all(each.status == SKIPPED for each in decoded)
    judged: list[Judged] = []
    for method in METHODS:
        if method in traits.declined and any(
            map(session.wants, sampling_ids(session.declared, method))
        ):
            findings.append(traits.declined[method])
        if method not in traits.offers:
            continue
        outcomes = list(run_method(session, traits, method, scatter))
        group = [each for each in outcomes if isinstance(each, Judged)]
        if _is_another_method(traits, method, group):
            reason = "the adapter answers for methods that it does not have"
            findings.append(Finding(f"*.{method}", SKIPPED, reason))
            traits = traits.without(method)
            continue
        findings += [*findings_of(group), *(each for each in outcomes if isinstance(each, Finding))]
        progress.power += filter(None, [power_of(group)])
        judged += group
    progress.conventions = conventions_of(traits, judged) if judged else {}
    findings += decoded  # it sees that draws are unfair, but the trials tell better why
    findings += check_vectors(session, traits.precision)
    findings += _cases(session, traits, _OTHER_OPERATIONS)
    findings += _cases(session, traits, _AFTER if traits.offers else {})
    for finding in findings:
        progress.conventions = {**finding.conventions, **progress.conventions}


def _notes(traits: Traits) -> Iterator[str]:
    if not traits.fresh:
        yield (
            "Every call seems to use the same draws, as with a hard-coded seed. That is no fault, "
            "but identical replies cannot be pooled, so the run has less power."
        )
    missing = sorted(FIELDS - traits.first.fields)
    if traits.first.unknown and missing:
        yield (
            f"The fields {brief(list(traits.first.unknown))} are not in the protocol and were not "
            f"checked. Missing from the reply: {', '.join(missing)}."
        )


def _cases(session: Session, traits: Traits, cases: dict[str, Case]) -> Iterator[Finding]:
    return (case(session, traits, name) for name, case in cases.items() if session.wants(name))


def _is_another_method(traits: Traits, method: str, group: Sequence[Judged]) -> bool:
    """Whether the request fell through to the adapter's last branch, which is sound in itself."""
    if method == next(iter(traits.offers)) or method not in traits.unread:
        return False
    return other_method(group) is not None
