"""Correct implementations pass. Whole runs are in tests/studies/false_alarms.py."""

import pytest

import refboot as rb
from tests.conformance.correct import ADAPTERS, ALL_FIELDS, FUNCTIONS, only, printed
from tests.conformance.implementation import Bootstrap, fixed, one_operation

A_FEW = ["sample.*.skewed", "edge.*.constant-negative", "invariance.*.scale-down"]
SCORES = ["sample.*.last-only", "edge.*.all-ones"]
SLOW = ("every-operation", "ends-of-every-method", "nested")


@pytest.mark.parametrize("name", [name for name in ADAPTERS if name not in SLOW])
def test_an_adapter_passes(name):
    adapter, declared = ADAPTERS[name](1)
    cases = SCORES if name == "poisson" else A_FEW
    assert rb.check(adapter, only=cases, effort=0.03, **declared).passed


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_passes(name):
    function, declared = FUNCTIONS[name](1)
    cases = SCORES if declared else A_FEW
    assert rb.check_function(function, n_resamples=1000, only=cases, effort=0.1, **declared)


def test_every_vector_and_hard_input_passes_strictly():
    cases = ["vector", "seed", "draws.data-kept", "hard.bca-pole", "hard.whole-ranks", "test.boot*"]
    result = rb.check(Bootstrap(), only=cases, strict=True)
    assert result.passed
    assert not result.not_checked


def test_refboot_passes_its_own_check_strictly():
    def adapter(request):
        if request["op"] != "bootstrap" or request["statistic"] != "mean":
            return {"unsupported": True}
        result = rb.bootstrap(
            request["data"], n_resamples=request["n_resamples"], rng=request["seed"]
        )
        low, high = result.interval(request["level"], request["method"])
        return {"low": low, "high": high, "standard_error": result.standard_error}

    assert rb.check(adapter, only=["*.skewed", "hard"], effort=0.05, strict=True)


@pytest.mark.parametrize(
    ("habits", "expected"),
    [
        (("linear", 1, 0), {"divisor": "B-1", "quantile": "hf7", "ties": "strict"}),
        (("plus-one", 0, 0.5), {"divisor": "B", "quantile": "hf6", "ties": "half"}),
        (("hazen", 1, 1), {"divisor": "B-1", "quantile": "hf5", "ties": "inclusive"}),
    ],
)
def test_conventions_are_identified(habits, expected):
    adapter = one_operation(Bootstrap(*habits), ALL_FIELDS, ["percentile", "bca"])
    result = rb.check(adapter, only=["*.percentile.odd", "*.bca.ties", "*.few-resamples"])
    assert result.passed
    assert result.conventions == expected


def test_rounded_output_is_identified():
    adapter = printed(only("percentile", Bootstrap()), lambda value: round(value, 3))
    result = rb.check(adapter, only="*.skewed", effort=0.02)
    assert result.conventions == {"output": "output rounded to 3 decimals"}


def test_a_method_that_was_not_declared_is_identified_and_one_that_was_is_held_to():
    function, options = fixed(Bootstrap(), "basic"), {"only": "*.skewed", "effort": 0.05}
    assert rb.check_function(function, n_resamples=1000, **options).conventions["method"] == "basic"
    result = rb.check_function(function, n_resamples=1000, method="percentile", **options)
    assert result.faults == ("wrong-method",)


@pytest.mark.parametrize("last_branch", ["percentile", "bca"])
def test_an_adapter_that_does_not_read_every_field_is_not_blamed_for_what_it_never_offered(
    last_branch,
):
    def careless(request):
        method = "percentile" if request["method"] == "percentile" else last_branch
        return Bootstrap().op_bootstrap({**request, "method": method, "statistic": "mean"})

    cases = ["*.percentile.skewed", "*.normal.skewed", "*.median", "vector.jackknife"]
    result = rb.check(careless, only=cases, effort=0.05)
    assert result.passed
    assert {"*.normal", "sample.percentile.median"} <= {each.id for each in result.not_checked}


@pytest.mark.parametrize(
    ("domain", "allowed"),
    [
        ("positive", lambda value: value > 0),
        ("unit", lambda value: 0 <= value <= 1),
        ("binary", lambda value: value in (0, 1)),
    ],
)
def test_no_request_leaves_the_declared_domain_or_settings(domain, allowed):
    seen = []

    def adapter(request):
        if request["op"] != "bootstrap":
            return {"unsupported": True}
        seen.append(request)
        is_probe = request["id"].startswith("survey")
        return Bootstrap()(request) if is_probe else {"unsupported": True}

    rb.check(adapter, domain=domain, n_resamples=50, level=0.9, method="basic", statistic="mean")
    assert len(seen) > 20
    assert all(allowed(value) for request in seen for value in request["data"])
    settings = {
        (each["n_resamples"], each["level"], each["method"], each["statistic"]) for each in seen
    }
    assert settings == {(50, 0.9, "basic", "mean")}


def test_a_median_can_be_declared():
    def interval(data):
        request = {"op": "bootstrap", "data": data, "statistic": "median", "method": "percentile"}
        reply = Bootstrap()({**request, "n_resamples": 200, "level": 0.9, "seed": sum(data)})
        return reply["low"], reply["high"]

    options = {"n_resamples": 200, "level": 0.9, "only": "*.size-101", "method": "percentile"}
    assert rb.check_function(interval, statistic="median", **options)
    assert not rb.check_function(interval, statistic="mean", **options)
