"""Fetches GPU compilers from Debian unstable into a folder, and runs them there. Nothing is installed on the host.

Mesa's drivers run on stand-ins for their GPUs, which compile for real and execute nothing. Debian builds those of Mali
and the Raspberry Pi only for arm64, so they run under qemu.
"""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from compilers import listings

PACKAGES = {
    "amd64": "mesa-opencl-icd,mesa-drm-shim,qemu-user,intel-ocloc,libigc2,libigdfcl2,clang-21,lld-21,llvm-spirv-21,"
    "rocm-device-libs-21",
    "arm64": "mesa-opencl-icd,mesa-drm-shim,libc6-dev,base-files",
}
FAILED = "@failed"


class Unavailable(Exception):
    """A compiler cannot be had on this machine."""


def run(*command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        env=os.environ | variables,
        text=True,
        errors="replace",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


class Toolchain:
    """The unpacked packages, in one root for each architecture."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def fetch(self, architecture: str) -> None:
        root, partial = self.folder / architecture, self.folder / f"{architecture}.partial"
        if root.exists():
            return
        if os.uname().machine != "x86_64" or not shutil.which("mmdebstrap"):
            raise Unavailable("fetching it needs x86-64 and mmdebstrap")
        shutil.rmtree(partial, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        options = [f"--architectures={architecture}", f"--include={PACKAGES[architecture]}", "--skip=check/qemu"]
        expired = '--aptopt=Acquire::Check-Valid-Until "false"'
        result = run("mmdebstrap", "--quiet", "--variant=extract", expired, *options, "sid", partial)
        if result.returncode:
            raise Unavailable("fetching it failed: " + result.stdout.strip()[-300:])
        partial.rename(root)

    def run(self, *command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        """The packages look for their files under /usr, so the command alone sees the root's laid over the host's."""
        overlay = 'mount -t overlay overlay -o "lowerdir=$0/usr:/usr" /usr && exec env "$@"'
        settings = [f"{name}={value}" for name, value in variables.items()]
        return run(
            "unshare", "--map-root-user", "--mount", "sh", "-c", overlay, self.folder / "amd64", *settings, *command
        )

    def require(self, architecture: str) -> None:
        self.fetch("amd64")
        self.fetch(architecture)
        if (result := self.run("true")).returncode:
            raise Unavailable("it needs overlay mounts in a user namespace: " + result.stdout.strip())

    def mesa_builder(self, architecture: str) -> Path:
        source, program = Path(__file__).with_name("mesa_build.cpp"), self.folder / f"mesa_build-{architecture}"
        if program.exists() and program.stat().st_mtime > source.stat().st_mtime:
            return program
        flags: list[str | Path] = ["-O1", "-rdynamic", "-fno-exceptions", source, "-o", program]
        if architecture == "amd64":
            result = run("c++", *flags, "-lOpenCL")
        else:
            root = self.folder / architecture
            libraries = [
                root / "usr/lib/aarch64-linux-gnu" / name for name in ("Scrt1.o", "libOpenCL.so.1", "libc.so.6")
            ]
            cross = ["--target=aarch64-linux-gnu", f"--sysroot={root}", "-idirafter", "/usr/include", "-fuse-ld=lld"]
            result = self.run("clang-21", *cross, "-nostdlib", *libraries, *flags)
        if result.returncode:
            raise RuntimeError(result.stdout)
        return program


@dataclass(frozen=True)
class Target:
    profile: str  # For which the library chooses kernels, and any further flags of `arm_like emit`
    read: Callable[[str], listings.Listing]
    gpu: str = ""  # In the compiler's terms
    architecture: str = "amd64"

    def compile(self, tools: Toolchain, files: list[Path]) -> list[str]:
        """The listing of each file's only kernel. It ends with FAILED if there is none."""
        raise NotImplementedError


class Rocm(Target):
    """Clang with ROCm's libraries, which is what AMD's driver runs."""

    def compile(self, tools: Toolchain, files: list[Path]) -> list[str]:
        flags = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={self.gpu}", "-cl-std=CL1.2", "-O3", "-Werror", "-S", "-o-"]
        # Clang also emits each kernel's body as a function that nothing calls. This drops it, as the driver does.
        flags += ["-mllvm", "-amdgpu-internalize-symbols"]
        libraries = "--rocm-device-lib-path=/usr/lib/llvm-21/lib/clang/21/amdgcn/bitcode"
        results = (tools.run("clang-21", *flags, libraries, file) for file in files)
        return [result.stdout + FAILED * bool(result.returncode) for result in results]


class Intel(Target):
    def compile(self, tools: Toolchain, files: list[Path]) -> list[str]:
        return [self.compile_one(tools, file) for file in files]

    def compile_one(self, tools: Toolchain, file: Path) -> str:
        ocloc = next(tools.folder.glob("amd64/usr/bin/ocloc*"))
        with tempfile.TemporaryDirectory() as dump:
            dumping = dict(
                IGC_ShaderDumpEnable="1", IGC_DumpToCustomDir=dump, IGC_ShaderDumpRegexFilter=r"\.(asm|zeinfo)$"
            )
            result = tools.run(
                ocloc, "compile", "-file", file, "-device", self.gpu, "-out_dir", dump, "-options", "-w", **dumping
            )
            if result.returncode:
                return result.stdout + FAILED
            # The dump also has a table of symbols that poses as a kernel, and every width and retry that was given up.
            kernels = max(Path(dump).glob("*.zeinfo")).read_text().split("\n  - name:")[1:]
            notes = next(kernel for kernel in kernels if "Intel_Symbol_Table" not in kernel)
            lanes, spilt = (listings.last(rf"{key}: +(\d+)", notes) for key in ("simd_size", "spill_size"))
            tries = [path.read_text() for path in sorted(Path(dump).glob(f"*simd{lanes}_*.asm"))]
        return notes + min(
            (text for text in tries if "Intel_Symbol_Table" not in text),
            key=lambda text: abs(int(listings.last(r"//.spill size (\d+)", text)) - int(spilt)),
        )


@dataclass(frozen=True)
class Mesa(Target):
    driver: str = ""
    # Mesa runs no LLVM optimiser, unlike the vendors' own drivers. This gives it what clang -O2 makes of a kernel.
    optimised: bool = False
    variables: dict[str, str] = field(default_factory=dict)

    def compile(self, tools: Toolchain, files: list[Path]) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            inputs = [Path(folder, file.name) for file in files]
            errors = [self.translate(tools, file, to) for file, to in zip(files, inputs, strict=True)]
            built = iter(self.build(tools, [path for path, error in zip(inputs, errors, strict=True) if not error]))
        return [error or next(built) for error in errors]

    def translate(self, tools: Toolchain, file: Path, to: Path) -> str:
        """Returns the errors, if any."""
        # Mesa's cache spares it seconds of start-up, but would print nothing for a kernel whose name it has seen.
        source = re.sub(r"(?m)^(_*kernel .*?void \w+)", rf"\1_{os.urandom(4).hex()}", file.read_text())
        if not self.optimised:
            to.write_text(source.replace("#define FORCED_INLINING 1", "#define FORCED_INLINING 0"))
            return ""
        to.write_text(source.replace("#define FORCED_INLINING 0", "#define FORCED_INLINING 1"))
        # The translator turns the hints on loops into SPIR-V that is not valid.
        steps = """clang-21 -x cl -target spir64 -cl-std=CL1.2 -O2 -fno-slp-vectorize -w -S -emit-llvm \\
                       -Dcl_khr_integer_dot_product -Xclang -cl-ext=-cl_intel_subgroups -o "$0.ll" "$0"
                   sed 's/, !llvm.loop ![0-9]*//' "$0.ll" | clang-21 -x ir -target spir64 -w -c -emit-llvm -o "$0.bc" -
                   llvm-spirv-21 --spirv-max-version=1.4 --spirv-ext=+SPV_KHR_integer_dot_product -o "$0" "$0.bc" """
        result = tools.run("sh", "-ec", steps, to)
        return result.stdout + FAILED if result.returncode else ""

    def build(self, tools: Toolchain, inputs: list[Path]) -> list[str]:
        if not inputs:
            return []
        variables = self.variables | dict(
            OCL_ICD_VENDORS="libRusticlOpenCL.so.1",
            RUSTICL_ENABLE=self.driver,
            RUSTICL_DEBUG="no_variants",
            MESA_SHADER_CACHE_DIR=str(tools.folder / "mesa-cache"),
        )
        stand_in = f"lib{self.driver.replace('radeonsi', 'amdgpu')}_noop_drm_shim.so"
        builder = tools.mesa_builder(self.architecture)
        if self.architecture == "amd64":
            result = tools.run(builder, *inputs, LD_PRELOAD=stand_in, **variables)
        else:
            qemu = tools.folder / "amd64/usr/bin/qemu-aarch64"
            machine = ["-cpu", "cortex-a72", "-L", str(tools.folder / "arm64"), "-E", f"LD_PRELOAD={stand_in}"]
            result = run(qemu, *machine, builder, *inputs, **variables)
        *texts, rest = re.split(rf"(?<=\n@built)\n|(?<=\n{FAILED})\n", result.stdout.replace("MESA: info: ", ""))
        if len(texts) == len(inputs):
            return texts
        return [*texts, f"{rest}\nerror: the driver crashed\n{FAILED}", *self.build(tools, inputs[len(texts) + 1 :])]


def mesa_targets(optimised: bool) -> dict[str, Target]:
    def mesa(profile: str, read: Callable[[str], listings.Listing], driver: str, **variables: str) -> Mesa:
        architecture = "arm64" if driver in ("panfrost", "v3d") else "amd64"
        return Mesa(profile, read, "", architecture, driver, optimised, variables)

    mali, ir3, aco = (
        dict(BIFROST_MESA_DEBUG="shaders,shaderdb"),
        dict(IR3_SHADER_DEBUG="cs,internal"),
        dict(AMD_DEBUG="cs,asm,stats"),
    )
    targets: dict[str, Target] = {
        "mali-g52": mesa("panfrost-g52", listings.bifrost, "panfrost", PAN_GPU_ID="7402", **mali),
        "mali-g57": mesa("panfrost", listings.valhall, "panfrost", PAN_GPU_ID="9093", **mali),
        "mali-g610": mesa("panfrost", listings.valhall, "panfrost", PAN_GPU_ID="a867", **mali),
        "adreno-660": mesa("adreno-650", listings.adreno, "freedreno", FD_GPU_ID="660", **ir3),
        "adreno-740": mesa("adreno-650", listings.adreno, "freedreno", FD_GPU_ID="740", **ir3),
        "apple": mesa("asahi", listings.agx, "asahi", AGX_MESA_DEBUG="shaders,shaderdb"),
        "radeon-navi21": mesa("amd", listings.radeon, "radeonsi", AMDGPU_GPU_ID="navi21", **aco),
        "radeon-navi31": mesa("amd", listings.radeon, "radeonsi", AMDGPU_GPU_ID="navi31", **aco),
    }
    if optimised:
        return {f"{name}-O2": target for name, target in targets.items()}
    return targets | {"v3d": mesa("v3d", listings.statistics, "v3d", V3D_DEBUG="shaderdb")}


INTEL_PROFILES = {"tgllp": "intel", "dg2": "intel-dg2", "bmg": "intel-bmg", "pvc": "intel-bmg"}
AMD_PROFILES = {"gfx90a": "amd-gfx90a", "gfx1030": "amd", "gfx1100": "amd-gfx1100", "gfx1201": "amd-gfx1201"}
TARGETS = (
    mesa_targets(optimised=False)
    | mesa_targets(optimised=True)
    | {f"intel-{gpu}": Intel(profile, listings.intel, gpu) for gpu, profile in INTEL_PROFILES.items()}
    | {gpu: Rocm(profile, listings.rocm, gpu) for gpu, profile in AMD_PROFILES.items()}
)
