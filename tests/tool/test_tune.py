"""The tune command, --tuning and the program cache."""

import json
import re
import signal
import subprocess

from conftest import TOOL

LAYER = "pool --channels 8 --size 3x3 --kernel 3"
CASES = f"first {LAYER}\nsecond {LAYER} --mode avg\n"
RAPID = "--tuning t.json --tuner-mode rapid"


def entries(tool):
    return json.loads((tool.folder / "t.json").read_text())["entries"]


def test_bench_uses_what_tune_saved(tool):
    assert "before us" in tool(f"tune {LAYER} {RAPID}")
    assert " known " in tool(f"tune {LAYER} {RAPID}")
    (entry,) = entries(tool)
    assert entry["us"] <= entry["default_us"]
    assert entry["candidate"] in tool(f"bench {LAYER} --tuning t.json")

    # Whatever won, another candidate shows that the file decides. It is saved as an editor on Windows would.
    other = tool(f"bench {LAYER} --candidates 2 --csv").splitlines()[-1].split(",")[3]
    document = {"format": "arm_like tuning", "version": 1, "entries": [entry | {"candidate": other}]}
    (tool.folder / "t.json").write_text(json.dumps(document, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert tool(f"check {LAYER} --tuning t.json").endswith(other + "\n")


def test_portable_results_leave_the_others(tool):
    tool(f"tune {LAYER} {RAPID}")
    (usual,) = entries(tool)
    assert " known " not in tool(f"tune {LAYER} {RAPID} --portable")
    assert len(entries(tool)) == 2 and usual in entries(tool)


def test_an_interrupted_run_keeps_its_results(tool):
    (tool.folder / "cases").write_text(CASES + "".join(f"more {LAYER} --batch {n}\n" for n in range(2, 50)))
    command = [TOOL, *f"tune --cases cases {RAPID}".split()]
    with subprocess.Popen(command, cwd=tool.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stdout if line.startswith("first"))
        run.send_signal(signal.SIGINT)
        assert "interrupted" in run.communicate()[1]
    assert run.returncode == 1
    assert 0 < len(entries(tool)) < 50
    assert " known " in tool(f"tune --cases cases --only first {RAPID}")


def test_the_budget_ends_the_search(tool):
    (tool.folder / "cases").write_text(CASES)
    assert "2 of 2 cases are unfinished" in tool(f"tune --cases cases {RAPID} --budget 0.02")
    assert all(entry["mode"] == "partial" for entry in entries(tool))


def test_bad_requests_name_the_cause(tool):
    assert "--tuning FILE" in tool.refusal(f"tune {LAYER}")
    assert "--budget" in tool.refusal(f"tune {LAYER} {RAPID} --budget -1")
    assert "cannot read t.json" in tool.refusal(f"bench {LAYER} --tuning t.json")
    assert "cannot write" in tool.refusal(f"tune {LAYER} --tuning absent/t.json")
    (tool.folder / "t.json").write_text('{\n"format": oops')
    for command in ("tune", "bench"):
        assert "t.json: parse error at line 2" in tool.refusal(f"{command} {LAYER} --tuning t.json")
    assert (tool.folder / "t.json").read_text().endswith("oops")


def test_the_cache_is_automatic_except_on_pocl(tool, monkeypatch):
    monkeypatch.delenv("ARM_LIKE_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tool.folder))
    tool(f"check {LAYER}")
    on_pocl = re.search(r": (pthread|cpu)-.*\(default\)", tool("devices"))
    only_the_verdict = len(list((tool.folder / "arm_like").iterdir())) == 1
    assert only_the_verdict == bool(on_pocl)


def test_a_second_run_rewrites_nothing_in_the_cache(tool, monkeypatch):
    monkeypatch.setenv("ARM_LIKE_CACHE_DIR", "new/folder")
    tool(f"check {LAYER}")
    files = {file: file.stat().st_ino for file in (tool.folder / "new/folder").iterdir()}
    assert files
    tool(f"check {LAYER}")
    assert {file: file.stat().st_ino for file in (tool.folder / "new/folder").iterdir()} == files
