"""Quantised problems through the tool."""

import pytest

CONV = "conv --channels 12 --size 9x9 --filters 20 --kernel 3 --pad 1 --bias --zero-point -128 --activation relu6"


@pytest.mark.parametrize(
    "problem",
    [CONV, "pool --mode avg --channels 8 --size 9x9 --kernel 3", "matmul --rows 5 --columns 7 --depth 20 --transpose-a"],
)
def test_check_takes_it(tool, problem):
    assert tool(f"check {problem} --type int8").split()[:3:2] == ["ok", "int8"]


def test_bench_names_the_type(tool):
    assert tool(f"bench {CONV} --type int8 --csv").splitlines()[1].startswith("conv,int8,")
