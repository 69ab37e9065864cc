"""Quantised problems through the tool."""

import pytest

CONV = "conv --channels 12 --size 9x9 --filters 20 --kernel 3 --pad 1 --bias --zero-point -128 --activation relu6"


@pytest.mark.parametrize(
    "problem",
    [
        CONV,
        "pool --mode avg --channels 8 --size 9x9 --kernel 3",
        "matmul --rows 5 --columns 7 --depth 20 --transpose-a",
    ],
)
def test_check_takes_it(tool, problem):
    assert tool(f"check {problem} --type int8").split()[:3:2] == ["ok", "int8"]


def test_bench_names_the_type(tool):
    assert tool(f"bench {CONV} --type int8 --csv").splitlines()[1].startswith("conv,int8,")


def test_tune_takes_it(tool):
    assert "before us" in tool(
        "tune pool --channels 8 --size 3x3 --kernel 3 --type int8 --tuning t.json --tuner-mode rapid"
    )


def test_a_problem_without_it_says_so(tool):
    assert "--type int8 is for conv, pool and matmul" in tool.refusal(
        "check gru --steps 2 --hidden 4 --inputs 4 --type int8"
    )
