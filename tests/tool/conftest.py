"""Runs the tool as its users do. ARM_LIKE_TOOL names the executable."""

import os
import subprocess
from pathlib import Path

import pytest

TOOL = os.environ.get("ARM_LIKE_TOOL", str(Path(__file__).parents[2] / "build/bin/arm_like"))


class Tool:
    def __init__(self, folder):
        self.folder = folder

    def call(self, line):
        return subprocess.run([TOOL, *line.split()], cwd=self.folder, capture_output=True, text=True, check=False)

    def __call__(self, line):
        """The output of a command that must succeed."""
        result = self.call(line)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refusal(self, line):
        """The message of a command that must fail with one line."""
        result = self.call(line)
        assert result.returncode == 1
        assert result.stderr.count("\n") == 1, result.stderr
        return result.stderr


@pytest.fixture
def tool(tmp_path):
    return Tool(tmp_path)
