#!/usr/bin/env python3
"""Puts kernels through the compilers of Mali, Adreno, Intel, AMD, Apple and Raspberry Pi GPUs, without those GPUs.

    utils/check_compilers.py --quick                        A few kernels and compilers, for CI
    utils/check_compilers.py -t mali-g610-O2,intel-dg2 -- --cases utils/compilers/layers.txt --type f16
    utils/check_compilers.py -t gfx1100 FOLDER FILE.cl      What `arm_like emit` wrote, or any OpenCL C

What follows -- goes to `arm_like emit`, with each target's profile unless it names one. Each kernel gets a line of
counts, which are not times. The check fails if one does not compile, or touches private memory in its inner loop.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compilers.toolchains import FAILED, TARGETS, Toolchain, Unavailable

ROOT = Path(__file__).resolve().parent.parent
QUICK_TARGETS = "mali-g610-O2,adreno-660,intel-dg2,gfx1100"
QUICK_FLAGS = ["--cases", str(ROOT / "utils/compilers/layers.txt"), "--only", "quick", "--type", "f16"]
KERNEL = re.compile(r"(?ms)^_*kernel [^{;]*?void (\w+)\(.*?^}")


def alone(name: str, source: str) -> str:
    """The program without its other kernels. Their directives stay, so that each #if keeps its #endif."""
    if set(KERNEL.findall(source)) <= {name}:
        return source
    if name not in KERNEL.findall(source):
        return f"#error cannot find where kernel {name} starts and ends\n"

    def keep(kernel: re.Match[str]) -> str:
        if kernel[1] == name:
            return kernel[0]
        return "\n".join(re.findall(r"(?m)^#(?:if|el|endif).*", kernel[0]))

    return KERNEL.sub(keep, source)


def kernels_in(path: Path, tools: Toolchain) -> Iterator[tuple[str, str]]:
    """A label and a source for each kernel of a file, or for each that the plans of a folder launch in a run."""
    if path.is_file():
        live = tools.run("clang-21", "-x", "cl", "-cl-no-stdinc", "-w", "-E", "-P", path).stdout
        for name in re.findall(r"\b_*kernel\b[^{;]*?void\s+(\w+)\s*\(", live):
            yield f"{path.name} {name}", alone(name, path.read_text())
    for plan in sorted(path.glob("**/*.plan")):
        for method, launches in re.findall(r"(?m)^run (.*)\n((?:  .*\n)*)", plan.read_text()):
            for file, name in dict.fromkeys(re.findall(r"  (\S+) (\w+) ", launches)):
                yield f"{file} {name} ({method})", alone(name, (plan.parent / file).read_text())


def kernels_for(target: str, tools: Toolchain, arguments: argparse.Namespace) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as emitted:
        if flags := arguments.emit:
            profile = [] if "--profile" in flags else ["--profile", *TARGETS[target].profile.split()]
            subprocess.run([arguments.tool, "emit", "--to", emitted, *profile, *flags], check=True)
        found = [kernel for path in [Path(emitted), *arguments.paths] for kernel in kernels_in(path, tools)]
    return [(label, source) for label, source in found if re.search(arguments.matching, label)]


def check(target: str, arguments: argparse.Namespace) -> bool:
    """Prints a line for each kernel, and returns whether all pass. Sources and listings are kept, by their hashes."""
    tools = Toolchain(arguments.compilers)
    folder = tools.folder / "listings" / target
    folder.mkdir(parents=True, exist_ok=True)
    files = {}
    for label, source in kernels_for(target, tools, arguments):
        files[label] = folder / f"{hashlib.sha1(source.encode()).hexdigest()[:10]}.cl"
        files[label].write_text(source)
    if not files:
        sys.exit(f"{target}: there is no kernel to compile")
    new = [file for file in dict.fromkeys(files.values()) if not file.with_suffix(".txt").exists()]
    for file, text in zip(new, TARGETS[target].compile(tools, new), strict=True):
        file.with_suffix(".txt").write_text(text)

    passed = True
    for label, file in files.items():
        text = file.with_suffix(".txt").read_text()
        if text.endswith(FAILED):
            verdict, result = "FAILED", [*re.findall(r"(?im)^.*(?:error|panicked|failed to).*", text), "no message"][0]
            file.with_suffix(".txt").replace(file.with_suffix(".log"))
        else:
            listing = TARGETS[target].read(text)
            verdict, result = "SPILLS" if listing.spills() else "passed", listing.summary()
        passed &= verdict == "passed"
        print(f"{verdict} {target} {label} | {result} | {file.stem}", flush=True)
    return passed


def available(target: str, tools: Toolchain) -> bool:
    try:
        tools.require(TARGETS[target].architecture)
    except Unavailable as reason:
        print(f"SKIPPED {target}: {reason}")
        return False
    return True


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="an emitted folder, or a .cl file")
    parser.add_argument("-t", "--targets", default=QUICK_TARGETS, help=f"all, or some of {','.join(TARGETS)}")
    parser.add_argument("-k", "--matching", default="", metavar="PATTERN", help="only kernels whose labels have this")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="how many targets to compile for at once")
    parser.add_argument("--quick", action="store_true", help="the quick layers of utils/compilers/layers.txt")
    parser.add_argument("--tool", default=os.environ.get("ARM_LIKE_TOOL", ROOT / "build/bin/arm_like"))
    parser.add_argument(
        "--compilers",
        type=Path,
        default=os.environ.get("ARM_LIKE_COMPILERS", ROOT / "build/compilers"),
        help="the folder that has the compilers, or is to get them, and the listings; also ARM_LIKE_COMPILERS",
    )
    split = [*sys.argv, "--"].index("--")
    arguments = parser.parse_args(sys.argv[1:split])
    arguments.emit = QUICK_FLAGS * arguments.quick + sys.argv[split + 1 :]
    arguments.targets = list(TARGETS) if arguments.targets == "all" else arguments.targets.split(",")
    if unknown := [target for target in arguments.targets if target not in TARGETS]:
        parser.error(f"there is no target {unknown[0]}; the targets are {', '.join(TARGETS)}")
    if missing := [path for path in arguments.paths if not path.exists()]:
        parser.error(f"{missing[0]} does not exist")
    if not arguments.paths and not arguments.emit:
        parser.error("give --quick, a path, or -- and the flags of `arm_like emit`")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    targets = [target for target in arguments.targets if available(target, Toolchain(arguments.compilers))]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        return not all(list(pool.map(lambda target: check(target, arguments), targets)))


if __name__ == "__main__":
    sys.exit(main())
