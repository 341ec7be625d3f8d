"""`refboot audit`."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import Any

from ..api.permutation_statistics import shorthand
from ..api.presets import PEERS
from ..auditing.audit import audit_all, gather, require_alone
from ..auditing.claim_lists import read_claims
from ..auditing.claims import FIELDS, SD_DIVISORS, stated
from ..auditing.judging import INCONSISTENT, UNDECIDED
from ..auditing.results import Audit, Audits
from ..auditing.stored import Stored, repeat
from ..expressions.formulas import UNNAMED
from ..inference.conventions import METHODS
from ..inference.intervals import SIDES
from ..numeric.errors import RefbootError
from ..resampling.rows import Ordinary
from ..resampling.scheme import Scheme
from . import options
from .audit_files import read_claim_file, read_replicates
from .data import Loaded, add_data_options, load
from .output import add_output_options, emit

EXAMPLE = """
refboot audit golden/record.csv --standard-error 0.7015 --interval -0.9 1.8 --resamples 2000
refboot audit --n 10 --mean 157.95 --sd 16.88 --replicate-mean 160.2 --resamples 10000
"""

_STATUSES = {INCONSISTENT: 1, UNDECIDED: 3}
_NOTHING = Loaded({}, None, ())


def configure(parser: argparse.ArgumentParser) -> None:
    # Without this, argparse takes an end such as -1e-3 or -inf for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d|-inf", re.IGNORECASE)
    parser.add_argument("--stat", dest="statistic", metavar="EXPRESSION", help="default: mean")
    add = parser.add_argument_group("the reported figures, with the digits as printed").add_argument
    add("--estimate", metavar="VALUE")
    add("--standard-error", metavar="VALUE")
    add("--bias", metavar="VALUE")
    add("--replicate-mean", metavar="VALUE", help="the mean of the replicates")
    add("--population-sd", metavar="VALUE", help="the spread said to hold between units")
    add("--interval", nargs=2, metavar=("LOW", "HIGH"), help="inf or -inf for an open end")
    add("--p-value", metavar="VALUE", help='of a permutation test, such as 0.03 or "<0.001"')
    add("--claims", metavar="FILE", help="CSV or JSON of many claims, or refboot's own JSON")
    add = parser.add_argument_group("how they were made (what is left out is tried)").add_argument
    add("--level", help="such as 0.9 or 90%% (default: 0.95)")
    add("--method", type=str.lower, choices=METHODS)
    add("--alternative", choices=SIDES)
    add("--null", metavar="VALUE", help="the value whose exclusion matters (default: 0)")
    add("--resamples", dest="n_resamples", type=int, metavar="B")
    add("--permutations", dest="n_permutations", type=int, metavar="B")
    add("--rng", metavar="SEED", help="such as 42, or numpy:42 if the generator is known")
    add("--like", type=str.lower, choices=PEERS, help="the tool")
    add("--association", action="store_const", const=True, help="the test shuffled one column")
    add = parser.add_argument_group("evidence in place of FILE").add_argument
    add("--n", help="the number of values, with --mean and --sd")
    add("--mean", metavar="VALUE")
    add("--sd", metavar="VALUE")
    add("--sd-divisor", choices=SD_DIVISORS, help="default: either")
    add("--replicates", metavar="FILE", help="the replicates themselves")
    parser.add_argument(
        "--reference-resamples",
        type=int,
        metavar="R",
        help="the size of the audit's own simulation",
    )
    options.add_scheme_options(parser)
    add_data_options(parser, required=False)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if [arguments.file, arguments.claims, arguments.replicates].count("-") > 1:
        raise RefbootError("only one of the files can be standard input")
    scheme = options.scheme_from(arguments)
    given = {name: getattr(arguments, name, None) for name in FIELDS}
    given.update(strata=None, clusters=None, scheme=None if scheme == Ordinary() else scheme)
    rows = {"": {}} if arguments.claims is None else read_claim_file(arguments)
    replicates = None if arguments.replicates is None else read_replicates(arguments)
    found: Audit | Audits
    if isinstance(rows, Stored):
        arguments.paired, used = rows.paired, set(rows.columns) - set(rows.scheme.label_columns())
        if len(used) == 1 and used != {UNNAMED} and not arguments.group:
            arguments.value = arguments.value or used.pop()
        loaded = _load(arguments, list(filter(None, rows.texts)), [rows.scheme])
        evidence = gather(loaded.data or None, replicates, None)
        require_alone(stated({**given, "paired": None}), evidence)
        found = repeat(rows, evidence.data, None)
    else:
        claims = read_claims(rows, stated(given))
        texts = [str(claim.statistic) for claim in claims.values()]
        loaded = _load(arguments, texts, [claim.scheme for claim in claims.values()])
        claims = read_claims(rows, stated({**given, "paired": loaded.paired}))
        evidence = gather(loaded.data or None, replicates, arguments.reference_resamples)
        audits = audit_all(claims, evidence)
        found = audits[0] if arguments.claims is None else audits
    emit(arguments, found.report(), found.to_dict(), notes=loaded.notes)
    return _STATUSES.get(found.verdict, 0)


def _load(
    arguments: argparse.Namespace, texts: Sequence[str], schemes: Sequence[Scheme | None]
) -> Loaded:
    if arguments.file is None:
        return _NOTHING
    labels = (name for scheme in schemes if scheme for name in scheme.label_columns())
    named: Any = map(shorthand, texts)
    uses_all = any(short and not short[1] for short in named)  # a bare t or F
    return load(
        arguments, [] if uses_all else list(dict.fromkeys(texts)), list(dict.fromkeys(labels))
    )
