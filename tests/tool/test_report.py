"""The report command."""

import re


def test_the_report_describes_the_device_and_checks_both_types(tool):
    assert tool("report --only conv/1x1,pool/global").startswith("4 right, 0 failed, 0 skipped")
    report = (tool.folder / "arm_like-report.txt").read_text()
    assert report.startswith(tool("--version").strip())
    assert "extensions: cl_" in report and tool("devices") in report
    rows = re.findall(r"^(\S+) (f\d\d): (.*)\n    (.*)\n    ok: error", report, re.MULTILINE)
    assert [row[:2] for row in rows] == [(name, t) for name in ("conv/1x1", "pool/global") for t in ("f32", "f16")]

    # Each case can be repeated from its line.
    _, precision, flags, method = rows[-1]
    assert tool(f"check {flags} --type {precision}").endswith(method + "\n")


def test_a_failure_is_recorded_and_the_rest_still_runs(tool):
    (tool.folder / "cases").write_text("bad conv --size 2 --kernel 3\ngood pool --channels 8 --size 3x3 --kernel 3\n")
    assert "1 right, 1 failed, 0 skipped; see r.txt" in tool.refusal("report --cases cases --type f32 --output r.txt")
    assert re.search("FAILED: .*the kernel spans 3", (tool.folder / "r.txt").read_text())

    assert "no device matches" in tool.refusal("report --device no-such-device --output r.txt")
    assert "FAILED: no device matches" in (tool.folder / "r.txt").read_text()
    assert "cannot write absent/r.txt" in tool.refusal("report --output absent/r.txt")


def test_a_missing_tuning_file_fails_every_case_that_names_it(tool):
    (tool.folder / "cases").write_text("tuned conv --size 4 --tuning absent.json\n")
    assert "0 right, 2 failed" in tool.refusal("report --cases cases --output r.txt")
