"""Reads each compiler's listing of one kernel, and counts the instructions of its inner loop."""

import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Instruction:
    products: float = 0  # Multiply-adds for each work-item
    private: bool = False  # Whether it spills, fills or otherwise touches private memory
    target: int | None = None  # The index of the instruction that it may jump to
    count: int = 1  # Adreno repeats an instruction up to four times


@dataclass(frozen=True)
class Listing:
    resources: str  # Registers and the like, in the vendor's terms
    code: list[Instruction]

    def products(self, span: range) -> float:
        return sum(self.code[i].products for i in span)

    def loops(self) -> list[range]:
        ends = {op.target: i + 1 for i, op in enumerate(self.code) if op.target is not None and op.target <= i}
        return [range(start, end) for start, end in ends.items()]

    def inner_loop(self) -> range:
        """Descends into loops for as long as one holds a fair part of the multiply-adds, or else of the instructions.
        A kernel without such a loop is its own."""
        span = range(len(self.code))
        work: Callable[[range], float] = self.products if self.products(span) >= 8 else len
        while inner := [
            loop for loop in self.loops() if loop != span and loop[0] in span and loop[-1] in span
            if 3 * work(loop) >= work(span)
        ]:  # fmt: skip
            span = max(inner, key=work)
        return span

    def private_accesses(self, span: range) -> int:
        return sum(self.code[i].private for i in span)

    def spills(self) -> bool:
        if not self.code:
            return last(r"(\d+):\d+ spills", self.resources) != "0" or last(r"(\d+) scratch", self.resources) != "0"
        return self.private_accesses(self.inner_loop()) > 0

    def summary(self) -> str:
        if not self.code:
            return self.resources
        loop, whole = self.inner_loop(), range(len(self.code))
        length, products = sum(self.code[i].count for i in loop), self.products(loop)
        ratio = f" = {length / products:.2f} x {products:g} multiply-adds" if products >= 8 else ""
        return (
            f"{self.resources}, {len(whole)} instructions, {self.private_accesses(whole)} private | "
            f"{'no loop' if loop == whole else 'loop'}: {length}{ratio}, {self.private_accesses(loop)} private"
        )


def last(pattern: str, text: str) -> str:
    return str((re.findall(pattern, text) or ["0"])[-1])


def with_labels(
    text: str, is_code: str, jump: str, private: str, products: Callable[[str], float], repeats: str = r"$^"
) -> list[Instruction]:
    """Reads assembly whose jumps name labels. The strings are patterns; `jump` and `repeats` capture one group."""
    lines: list[str] = []
    labels = {}
    for line in text.splitlines():
        if label := re.match(r"([\w.]+):", line):
            labels[label[1]] = len(lines)
        elif re.match(is_code, line):
            lines.append(line)
    counts = [1 + int(last(repeats, line)) for line in lines]
    return [
        Instruction(count * products(line), bool(re.search(private, line)), labels.get(last(jump, line)), count)
        for line, count in zip(lines, counts, strict=True)
    ]


def valhall(text: str) -> Listing:
    # The machine code follows the last block of the compiler's own form of the kernel.
    assembly = text[: text.rindex("MESA_SHADER_KERNEL shader:")].rsplit("\n}", 1)[1]

    def read(index: int, line: str) -> Instruction:
        jump = re.match(r"BRANCHZ.*offset:(-?\d+)", line)
        # A pair of F16 lanes holds one product where each factor names the same half for both.
        pair = line.startswith("FMA.v2f16") and len(re.findall(r"\.h(?:00|11)", line)) < 2
        return Instruction(
            products=line.startswith("FMA.") + pair + 4 * line.startswith("IDPADD"),
            private=bool(re.match(r"(LOAD|STORE).*force", line)),
            target=index + 1 + int(jump[1]) if jump else None,
        )

    code = [read(index, line) for index, line in enumerate(re.findall(r"(?m)^ +([A-Z].*)", assembly))]
    return Listing(last(r"(\d+) registers used", text) + " registers", code)


def bifrost(text: str) -> Listing:
    def products(line: str) -> int:
        return 2 if "FMA.v2f16" in line else bool(re.search(r"\*(FMA\.f32|IMUL\.i32)", line))

    code = with_labels(text[text.rindex("\nclause_0:") :], r" +[*+](?!NOP)", r"(clause_\d+)", r"\.tl\b", products)
    return Listing(last(r"(\d+) registers used", text) + " registers", code)


def adreno(text: str) -> Listing:
    code = with_labels(
        text[text.rindex("Native code") :].split("\n", 1)[1],
        is_code=r"(?!(\(\w+\))*nop)[a-z(]",
        jump=r"#(l\d+)",
        private=r"\b(ldp|stp)\b",
        products=lambda line: 4
        if "dp4acc" in line
        else 2
        if "dp2acc" in line
        else bool(re.search(r"\b(mad|mul)\.f", line)),
        repeats=r"\(rpt(\d)\)",
    )
    half = ", half products" if "mad.f16" in text else ""
    return Listing("{} waves{}".format(last(r"(\d+) max_waves", text), half), code)


def agx(text: str) -> Listing:
    # The kernel's machine code is beside that of a short preamble. Each starts at address 0, and jumps are relative.
    programs = re.split(r"(?m)^(?= +0: )", text.split("\nCS shader:")[-2])
    lines = max((re.findall(r"(?m)^ *([0-9a-f]+): [0-9a-f]+ +(.*)", program) for program in programs), key=len)
    index_at = {int(address, 16): index for index, (address, _) in enumerate(lines)}

    def read(address: str, line: str) -> Instruction:
        jump = re.match(r"jmp_\w+ +(-?\d+)", line)
        return Instruction(
            products=line.startswith(("ffma", "hfma", "imadd")),
            private=line.startswith(("stack_load", "stack_store")),
            target=index_at.get(int(address, 16) + int(jump[1])) if jump else None,
        )

    return Listing("{} half registers".format(last(r"(\d+) gprs", text)), [read(*line) for line in lines])


def amd_code(text: str) -> list[Instruction]:
    def products(line: str) -> int:
        if "v_dot4" in line:
            return 4
        return len(re.findall(r"v_(?:dual_|pk_)?(?:fmac?|mac|mad)_(?:mix_)?f", line)) * (2 if "v_pk_" in line else 1)

    return with_labels(text, r"\t[a-z]", r"s_c?branch\S* (\S+)", r"\t(scratch|buffer)_(load|store)", products)


def radeon(text: str) -> Listing:
    return Listing(
        "{} VGPRs, {} waves".format(last(r"VGPRS: (\d+)", text), last(r"Max Waves: (\d+)", text)), amd_code(text)
    )


def rocm(text: str) -> Listing:
    notes = text.split("; Kernel info")[1].split("; Function info")[0]
    resources = "{} VGPRs, {} waves".format(last(r"; NumVgprs: (\d+)", notes), last(r"; Occupancy: (\d+)", notes))
    return Listing(resources + matrix_instructions(text), amd_code(text[: text.index(".Lfunc_end")]))


def intel(text: str) -> Listing:
    lanes = int(last(r"simd_size: +(\d+)", text))
    # Private arrays that did not become registers are moved by the same messages as spills, and marked like them.
    code = with_labels(
        text[text.index("//.kernel") :],
        is_code=r"(\(.*?\))? +[a-z]",
        jump=r"(?:jmpi|goto\S*|while) +(?:\(.*?\) +)?(?:\w+ +)?(\w+) *(?://|$)",
        private=r"(?i)\b(spill|fill|scratch)\b",
        products=lambda line: (int(last(r"\bmad \((\d+)\|.*?:h?f ", line)) + 4 * int(last(r"\bdp4a \((\d+)", line)))
        / lanes,
    )
    sizes = (last(rf"{key}: +(\d+)", text) for key in ("grf_count", "spill_size", "private_size"))
    return Listing(
        "SIMD{}, {} registers, {} B spilt, {} B private".format(lanes, *sizes) + matrix_instructions(text), code
    )


def statistics(text: str) -> Listing:
    """For the compilers whose machine code is not read here: their own line of totals."""
    return Listing(last(r"shader: (\d+ inst.*)", text), [])


def matrix_instructions(text: str) -> str:
    found = re.findall(r"\b(dpas|v_wmma|v_mfma)[._]", text)
    return f", {len(found)} {found[0]}" if found else ""
