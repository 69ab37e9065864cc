#!/usr/bin/env python3
"""Copies Debian 12's PoCL into a folder, without the built-in functions that no kernel here can name.

PoCL parses the declarations of all built-ins for every program, and loads all their definitions in every process that
compiles. The compiler and the remaining built-ins are the same. To use the copy, name FOLDER/vendors in
OCL_ICD_VENDORS.
"""

import filecmp
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARY, DATA = Path("lib/x86_64-linux-gnu/libpocl.so.2"), Path("share/pocl")
HEADER = DATA / "include/opencl-c.h"
DECLARATION = re.compile(r"^\w.* __ovld .*?(\w+)\(.*\);$", re.M)
MANGLED = re.compile(r"_Z(\d+)(.*)")
# Kernels paste these names together from types and widths.
PASTED = re.compile(r"convert_[a-z]+\d*(_sat)?|v(load|store)(_half)?\d*(_rte)?")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def names_in_kernels() -> set[str]:
    """Those in the OpenCL C files, and in the C++ that writes more."""
    files = [*ROOT.glob("src/**/*.*"), *ROOT.glob("tests/validation/**/*.*")]
    texts = [re.sub("//.*", "", file.read_text()) for file in files if file.suffix in (".cl", ".h", ".cpp")]
    return set(re.findall(r"\w+", " ".join(texts)))


def trim_definitions(bitcode: Path, to: Path, unused: set[str]) -> None:
    def is_needed(symbol: str) -> bool:
        mangled = MANGLED.match(symbol)
        return not mangled or mangled[2][: int(mangled[1])] not in unused

    symbols = output_of("llvm-nm-15", "--defined-only", "--extern-only", "--just-symbol-name", bitcode).split()
    needed = to.with_suffix(".txt")
    needed.write_text("\n".join(filter(is_needed, symbols)))
    output_of("opt-15", "-passes=internalize,globaldce", f"-internalize-public-api-file={needed}", bitcode, "-o", to)


def main(folder: Path) -> None:
    header, used = ("/usr" / HEADER).read_text(), names_in_kernels()
    unused = {name for name in DECLARATION.findall(header) if name not in used and not PASTED.fullmatch(name)}
    header = DECLARATION.sub(lambda line: "" if line[1] in unused else line[0], header)
    icd = folder / "vendors/pocl.icd"
    if icd.exists() and (folder / HEADER).read_text() == header and filecmp.cmp("/usr" / LIBRARY, folder / LIBRARY):
        return

    # PoCL finds its files from where its library lies.
    shutil.rmtree(folder, ignore_errors=True)
    for part in LIBRARY.with_name("pocl"), HEADER.parent:
        shutil.copytree("/usr" / part, folder / part)
    shutil.copy2("/usr" / LIBRARY, folder / LIBRARY)
    (folder / HEADER).write_text(header)

    # Source code calls these with a prefix. Only SPIR calls them without.
    renamed = re.findall(r"#define +(\w+) +_cl_", (folder / HEADER).with_name("_builtin_renames.h").read_text())
    unused |= {*renamed, *(f"_cl_{name}" for name in unused)}
    for bitcode in ("/usr" / DATA).glob("kernel-*.bc"):
        if bitcode.stem.endswith(("avx2", "avx512")):
            trim_definitions(bitcode, folder / DATA / bitcode.name, unused)
        else:
            (folder / DATA / bitcode.name).symlink_to(bitcode)
    icd.parent.mkdir()
    icd.write_text(f"{folder / LIBRARY}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
