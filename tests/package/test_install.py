"""cmake --install and cpack."""

import shutil
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, SUMS, run, run_consumer


def expected_output(prefix):
    has_onnx = any(prefix.rglob("libarm_like_onnx.*"))
    return SUMS + "cannot read absent.onnx: No such file or directory" * has_onnx


def test_find_package(prefix, tmp_path):
    assert run_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}") == expected_output(prefix)


def test_pkg_config(prefix, compile_with_pkg_config, tmp_path):
    source = Path(shutil.copy(ROOT / "tests/package/consumer/main.cpp", tmp_path))
    assert run(compile_with_pkg_config(source), cwd=tmp_path) == expected_output(prefix)


def test_the_tool_needs_no_kernel_files(prefix, tmp_path):
    assert not any(prefix.rglob("*.cl"))
    assert run(prefix / "bin/arm_like", "check", "conv", "--size", "3x3", cwd=tmp_path).startswith("ok")


def test_nothing_points_back_to_the_checkout(prefix):
    files = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]
    assert files
    assert [file.name for file in files if str(ROOT) in file.read_text() or str(BUILD) in file.read_text()] == []


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_the_debian_package(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd")
    (package,) = tmp_path.glob("arm-like_*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends")
    assert "opencl-clhpp-headers" in needs and "libstdc++6" in needs
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert run_consumer(tmp_path / "consumer", f"-DCMAKE_PREFIX_PATH={tmp_path}/root/usr").startswith(SUMS)
    assert "(default)" in run(tmp_path / "root/usr/bin/arm_like", "devices")
