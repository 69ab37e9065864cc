"""Uses the build in ARM_LIKE_BUILD as other projects do, from folders outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("ARM_LIKE_BUILD", ROOT / "build"))
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
COMPILER, FLAGS = CACHE["CMAKE_CXX_COMPILER"], CACHE["CMAKE_CXX_FLAGS"]
SUMS = "4 6 4 6 9 6 4 6 4 "


def run(*command, **options):
    """The output of a command that must succeed."""
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_consumer(folder, *options):
    """Builds a copy of the consumer project with this build's compiler, and runs it."""
    shutil.copytree(ROOT / "tests/package/consumer", folder, dirs_exist_ok=True)
    compiler = [f"-DCMAKE_CXX_COMPILER={COMPILER}", f"-DCMAKE_CXX_FLAGS={FLAGS}"]
    run("cmake", "-G", CACHE["CMAKE_GENERATOR"], "-B", "build", *compiler, *options, cwd=folder)
    run("cmake", "--build", "build", "--parallel", "2", cwd=folder)
    return run(folder / "build/consumer", cwd=folder)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation that was moved afterwards."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="session")
def compile_with_pkg_config(prefix):
    """Compiles a source file against the installation, and returns the executable."""
    libraries = prefix / CACHE["CMAKE_INSTALL_LIBDIR"]
    has_onnx = (libraries / "pkgconfig/arm_like_onnx.pc").exists()
    environment = os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig")}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "arm_like" + "_onnx" * has_onnx, env=environment))

    def compile_file(source):
        executable = source.with_suffix("")
        options = [*shlex.split(FLAGS), "-std=c++20", *["-DARM_LIKE_ONNX"] * has_onnx, f"-Wl,-rpath,{libraries}"]
        run(COMPILER, *options, source, *flags, "-o", executable)
        return executable

    return compile_file
