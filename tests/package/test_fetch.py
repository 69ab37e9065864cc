"""FetchContent, which takes the checkout's last commit."""

import pytest
from conftest import ROOT, SUMS, run, run_consumer


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_fetch_content_needs_only_the_dependencies_of_the_library(tmp_path):
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("doctest", "CLI11", "CLBlast")]
    quick = ["-DARM_LIKE_ONNX=OFF", "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=64"]
    assert (
        run_consumer(tmp_path, f"-DARM_LIKE_URL={ROOT.as_uri()}", f"-DARM_LIKE_TAG={commit}", *absent, *quick) == SUMS
    )

    # It leaves the consumer's own settings alone.
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache and "STB_INCLUDE_DIR" not in cache
