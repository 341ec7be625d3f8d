"""Adapters that misbehave get a clear message, and no process is left behind."""

import json
import math
import os
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import refboot as rb
from refboot.conformance.process import Process
from refboot.conformance.protocol import LIST_FIELDS, SINGLE_FIELDS, Stopped, parse_line, read_reply

REQUEST = {"id": "case#0", "op": "jackknife"}
EACH_LINE = "import sys\nfor line in sys.stdin:\n"


def python(source):
    return [sys.executable, "-S", "-u", "-c", source]


def read(line):
    return read_reply(parse_line(line), REQUEST)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("input(); raise KeyError('data')", "ended with status 1 .* KeyError: 'data'"),
        ("", "ended with status 0 before it replied"),
        ("print('Loading...'); input()", "printed 'Loading...', which is not one line of JSON"),
        (EACH_LINE + " print('{'); print('}')", "not one line of JSON"),
        (EACH_LINE + " print('{}'); print('{}')", "more than one line"),
        (EACH_LINE + " print('[1.3, 28.0]')", "a reply is an object"),
        (EACH_LINE + """ print('{"id": "other"}')""", "has the id 'other'"),
        (EACH_LINE + """ print('{"low": "1,3"}')""", "'low' holds '1,3', which is not a number"),
        ("while True: print('1' * 10**6, end='')", "flooded its output"),
        ("while True: print('{}')", "more than one line"),
    ],
)
def test_a_broken_adapter_is_stopped_with_the_reason(source, message):
    result = rb.check(python(source), only="sample.percentile.skewed", method="percentile")
    assert (result.verdict, result.passed) == ("stopped", False)
    with pytest.raises(Stopped, match=message):
        raise Stopped(result.stopped)


@pytest.mark.parametrize(
    "source",
    [
        "import time; time.sleep(60)",
        "while True: print()",
        "import sys\nwhile True: sys.stderr.write('x' * 10**5)",
    ],
)
def test_an_adapter_that_never_replies_is_stopped_even_if_it_never_reads(source):
    process = Process(python(source), 0.2)
    with pytest.raises(Stopped, match=r"no reply in 0\.2 s.*flush") as caught:
        process.ask({**REQUEST, "data": [0] * 10**5})
    process.kill()
    assert len(str(caught.value)) < 700


@pytest.mark.skipif(not os.path.isdir("/proc/self"), reason="reads the process table of Linux")
def test_what_the_adapter_started_is_stopped_with_it():
    process = Process(["sh", "-c", """sleep 60 & read line; echo '{"value":' $! '}'; wait"""], 10)
    helper = int(process.ask(REQUEST).number("value"))
    process.kill()

    def is_running():
        try:
            with open(f"/proc/{helper}/stat") as status:
                return status.read().split()[2] != "Z"
        except OSError:
            return False

    deadline = time.monotonic() + 10
    while is_running() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not is_running()


def test_a_crash_on_a_hard_input_is_a_warning_and_the_adapter_is_started_again():
    source = EACH_LINE + (
        " import json; data = json.loads(line)['data']\n"
        " print(json.dumps({'low': min(data), 'high': max(data)}))"
    )
    cases = ["hard.no-data", "hard.one-value"]
    result = rb.check(python(source), only=cases, method="percentile")
    assert [each.status for each in result.findings] == ["warning", "passed"]
    assert "ValueError" in result.warnings[0].detail or "status 1" in result.warnings[0].detail


def test_a_command_that_does_not_exist_is_an_error():
    with pytest.raises(rb.RefbootError, match="cannot start the adapter 'no-such-adapter'"):
        rb.check(["no-such-adapter"])


def test_the_spellings_of_other_languages_are_read():
    reply = read(
        b'\xef\xbb\xbf{"low": [1], "high": "-Inf", "bias": null, "replicates": ["NA", 2]}\r\n'
    )
    assert reply.numbers == {"low": 1, "high": -math.inf, "bias": None}
    assert str(reply.lists["replicates"]) == "[nan, 2.0]"
    assert reply.fields == {"low", "high", "replicates"}
    assert read(b'{"unsupported": false, "error": null, "low": 1, "seconds": "3"}').fields == {
        "low"
    }


@pytest.mark.parametrize(
    "line", [b"[" * 10**5, b"\xff\xfe", b'{"low": true}', b'{"replicates": 3}']
)
def test_malformed_replies_are_refused(line):
    with pytest.raises(Stopped):
        read(line)


ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
VALUES = st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=3), max_leaves=4)
KEYS = st.sampled_from([*SINGLE_FIELDS, *LIST_FIELDS, "id", "error", "unsupported"])
MESSAGES = st.dictionaries(KEYS, VALUES, max_size=4) | VALUES


@given(st.binary(max_size=40) | MESSAGES.map(lambda message: json.dumps(message).encode()))
def test_any_line_gives_floats_or_a_clear_stop(line):
    try:
        reply = read(line)
    except Stopped as stop:
        assert str(stop).startswith("the adapter")
    else:
        figures = [*reply.numbers.values(), *(x for each in reply.lists.values() for x in each)]
        assert all(figure is None or type(figure) is float for figure in figures)


NUMBERS = st.floats() | st.sampled_from([0.0, 1e308, -1e308, 5e-324])
FIGURES = dict.fromkeys(("low", "high", "standard_error", "p_value", "acceleration"), NUMBERS)
LISTS = dict.fromkeys(("replicates", "indices", "slopes"), st.lists(NUMBERS, max_size=3))


@given(st.fixed_dictionaries({}, optional={**FIGURES, **LISTS}), st.sampled_from(["normal", "bca"]))
def test_no_constant_reply_passes_or_breaks_the_report(reply, method):
    cases = ["*.whole-numbers", "seed", "draws", "vector.jackknife", "vector.fit", "hard.bca-pole"]
    result = rb.check(lambda request: reply, only=cases, method=method)
    assert not result.passed
    assert json.loads(result.to_json())["verdict"] in str(result).lower()
