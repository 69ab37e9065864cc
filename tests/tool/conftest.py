"""Runs the tool as its users do. ARM_LIKE_TOOL names the executable."""

import os
import subprocess
from pathlib import Path

import pytest

TOOL = os.environ.get("ARM_LIKE_TOOL", str(Path(__file__).parents[2] / "build/bin/arm_like"))


class Tool:
    def __init__(self, folder):
        self.folder = folder
        self.before_start = None

    def call(self, line):
        return subprocess.run(
            [TOOL, *line.split()],
            cwd=self.folder,
            capture_output=True,
            errors="replace",
            preexec_fn=self.before_start,
            check=False,
        )

    def __call__(self, line):
        """The output of a command that must succeed."""
        result = self.call(line)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, line):
        """The message of a command that must fail with one line."""
        result = self.call(line)
        assert result.returncode == 1, result.stderr
        assert result.stderr.count("\n") == 1, result.stderr
        return result.stderr


@pytest.fixture
def tool(tmp_path):
    return Tool(tmp_path)


@pytest.fixture
def importer(tool):
    (tool.folder / "model.onnx").touch()
    if "reads no ONNX" in tool.refusal("bench model.onnx"):
        pytest.skip("the ONNX importer is not built")
