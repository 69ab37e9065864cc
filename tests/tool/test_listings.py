"""How utils/check_compilers.py finds an inner loop, on listings that are made up."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "utils"))
from check_compilers import alone  # noqa: E402
from compilers.listings import agx, bifrost, radeon  # noqa: E402

PRODUCTS = "\tv_fmac_f32 v0, v1, v2\n" * 16
SPILL = "\tscratch_store_b32 off, v3, off\n"


@pytest.mark.parametrize(("outer", "inner"), [("", ""), (SPILL, ""), ("", SPILL)])
def test_only_a_spill_in_the_inner_loop_fails(outer, inner):
    listing = radeon(
        f"rows:\n{outer}\ts_nop\nsteps:\n{PRODUCTS}{inner}\ts_cbranch_scc1 steps\n\ts_branch rows\n\ts_endpgm\n"
    )
    assert len(listing.inner_loop()) == 17 + bool(inner)
    assert listing.spills() == bool(inner)


@pytest.mark.parametrize("spill", ["stack_load r1, 0", "mov r1, r2"])
def test_apples_loops_are_found_by_address(spill):
    code = ["stack_store r1, 0", *["ffma r0, r1, r2, r0"] * 8, spill, "jmp_any -72", "stop"]
    text = "".join(f" {8 * i:3x}: 00ff {line}\n" for i, line in enumerate(code))
    listing = agx(f"{text}   0: 8800 stop\nCS shader: 12 instrs, 7 gprs\n")
    assert listing.inner_loop() == range(1, 11)
    assert listing.spills() == spill.startswith("stack")


def test_bifrosts_idle_slots_are_not_counted():
    loop = "    *FMA.f32 r0\n    +NOP t1\n" * 8 + "    +BRANCHZ.i16.eq t1, clause_4\n"
    listing = bifrost(f"\nclause_0:\n    +STORE.i32.tl t1\nclause_4:\n{loop}")
    assert listing.inner_loop() == range(1, 10)
    assert not listing.spills()


def test_a_dot_product_is_four_multiply_adds():
    assert radeon("\tv_dot4_i32_iu8 v0, v1, v2, v0\n").products(range(1)) == 4


def test_a_kernel_without_a_loop_is_its_own():
    assert radeon(PRODUCTS + SPILL).spills()


def test_a_kernel_is_kept_alone():
    source = "kernel void first() {\n#if A\n#endif\n}\nkernel void second() {\n}\n"
    assert alone("second", source) == "#if A\n#endif\nkernel void second() {\n}\n"
    assert alone("third", source).startswith("#error")
