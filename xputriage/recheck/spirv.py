"""Assembles the kernels in `kernels/`, so that a probe needs no compiler and no binary is stored.

It knows only the words that those files use. A test compares its output with `spirv-as`.
"""

import re
import struct
from pathlib import Path
from string import Template

KERNELS = Path(__file__).parent / "kernels"
_MAGIC, _VERSION_1_0 = 0x07230203, 0x00010000
_PARTS = re.compile(r"^; (?:header|types|body)\n", re.MULTILINE)
_OPCODES = {
    "OpExtension": 10,
    "OpMemoryModel": 14,
    "OpEntryPoint": 15,
    "OpCapability": 17,
    "OpTypeVoid": 19,
    "OpTypeBool": 20,
    "OpTypeInt": 21,
    "OpTypeFloat": 22,
    "OpTypeArray": 28,
    "OpTypePointer": 32,
    "OpTypeFunction": 33,
    "OpConstant": 43,
    "OpFunction": 54,
    "OpFunctionParameter": 55,
    "OpFunctionEnd": 56,
    "OpVariable": 59,
    "OpLoad": 61,
    "OpStore": 62,
    "OpInBoundsAccessChain": 66,
    "OpConvertFToU": 109,
    "OpConvertUToF": 112,
    "OpUConvert": 113,
    "OpFConvert": 115,
    "OpBitcast": 124,
    "OpIMul": 132,
    "OpFMul": 133,
    "OpUMod": 137,
    "OpINotEqual": 171,
    "OpLabel": 248,
    "OpReturn": 253,
}
# `Kernel` has this value both as a capability and as an execution model.
_ENUMERANTS = {
    "None": 0,
    "Volatile": 1,
    "OpenCL": 2,
    "Physical64": 2,
    "Addresses": 4,
    "Workgroup": 4,
    "CrossWorkgroup": 5,
    "Kernel": 6,
    "Float64": 10,
    "Int8": 39,
}


def has_kernel(name: str) -> bool:
    return (KERNELS / f"{name}.spvasm").is_file()


def source(name: str, **values: object) -> str:
    """Return a kernel's whole text, as `spirv-as` takes it."""

    def read(stem: str) -> str:
        return (KERNELS / f"{stem}.spvasm").read_text(encoding="ascii")

    _, header, types, body = _PARTS.split(Template(read(name)).substitute(values))
    return Template(read("frame")).substitute(header=header, types=types, body=body)


def assemble(text: str) -> bytes:
    ids: dict[str, int] = {}
    words: list[int] = []
    for line in text.splitlines():
        tokens = line.partition(";")[0].split()
        if not tokens:
            continue
        if tokens[1:2] == ["="]:
            result, _, name, *operands = tokens
            # The result's id comes after its type, where it has one.
            operands.insert(0 if name.startswith("OpType") else 1, result)
        else:
            name, *operands = tokens
        encoded = [word for operand in operands for word in _encode(operand, ids)]
        first = int(name[1:], 0) if name[0] == "!" else (len(encoded) + 1) << 16 | _OPCODES[name]
        words += [first, *encoded]
    words = [_MAGIC, _VERSION_1_0, 0, len(ids) + 1, 0, *words]
    return struct.pack(f"<{len(words)}I", *words)


def _encode(operand: str, ids: dict[str, int]) -> tuple[int, ...]:
    if operand.startswith("%"):
        return (ids.setdefault(operand, len(ids) + 1),)
    if operand.startswith('"'):
        text = operand.strip('"').encode("ascii")
        count = len(text) // 4 + 1
        return struct.unpack(f"<{count}I", text.ljust(4 * count, b"\0"))
    return (_ENUMERANTS[operand] if operand in _ENUMERANTS else int(operand.lstrip("!")),)


def module(name: str, **values: object) -> bytes:
    return assemble(source(name, **values))
