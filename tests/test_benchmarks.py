"""The benchmarks keep up with the product, and their report tells met from missed from not run."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

import pytest

from benchmarks.__main__ import Outcome, place, report, run
from benchmarks.catalogue import BENCHMARKS, Benchmark
from benchmarks.everyday.coverage import overlooked

PRINTED = """\
One message: Limpet through the service 0.100 s; nanobot 1.000 s
Delay before the request, 10,000 memories: median 20.0 ms; p95 25.5 ms
Idle memory: Limpet 52.0 MB
"""


def test_every_command_message_route_tool_and_screen_is_timed_or_has_a_reason():
    assert overlooked() == []


def test_every_benchmark_that_can_be_run_is_in_the_catalogue():
    folder = Path(sys.modules["benchmarks.catalogue"].__file__).parent
    programs = {file.stem for file in folder.glob("[a-z]*.py") if '"__main__"' in file.read_text("utf-8")}
    run_by_others = {"agentdojo_record", "recall_peers", "voice_pipecat"}
    assert programs - run_by_others <= {each.command.split()[0] for each in BENCHMARKS.values()}


@pytest.mark.parametrize(
    "row",
    [
        "One message, as a share of nanobot's time | 0.1 | at most 0.0833 | MISSED",
        "Delay before the request, p95, ms | 25.5 | at most 30 | met",
        "Idle memory, as a share of nanobot's |  | at most 0.5 | not measured",
    ],
)
def test_the_report_puts_each_figure_beside_its_target(row):
    assert f"| service | {row} |" in report({"service": Outcome(PRINTED)})


def test_a_benchmark_without_its_data_says_what_to_bring(tmp_path):
    outcome = run(BENCHMARKS["streams"], partial(place, Namespace(data=tmp_path)), quick=False)
    assert "- streams: not run: it needs streams in the folder that --data names" in report(
        {"streams": outcome}
    )
    assert not outcome.failed


def test_a_benchmark_that_breaks_fails_the_run():
    assert run(Benchmark("no_such_module"), str, quick=False).failed
