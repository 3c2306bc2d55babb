"""Assembles the kernels in `kernels/`, so that a probe needs no compiler and no binary is stored.

It knows only the words that those files use. A test compares its output with `spirv-as`.
"""

import re
import struct
from pathlib import Path
from string import Template

KERNELS = Path(__file__).parent / "kernels"
_MAGIC = 0x07230203
_VERSION_1_0 = 0x00010000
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
    """Return whether `kernels/` has a kernel of this name."""
    return (KERNELS / f"{name}.spvasm").is_file()


def build_module(name: str, **values: object) -> bytes:
    """Return a kernel as a SPIR-V binary, with `values` in place of its `$variables`."""
    return _assemble(render_source(name, **values))


def render_source(name: str, **values: object) -> str:
    """Return a kernel's whole text, as `spirv-as` takes it."""
    _, header, types, body = _PARTS.split(_read_template(name).substitute(values))
    return _read_template("frame").substitute(header=header, types=types, body=body)


def _read_template(name: str) -> Template:
    return Template((KERNELS / f"{name}.spvasm").read_text(encoding="ascii"))


def _assemble(source: str) -> bytes:
    ids: dict[str, int] = {}
    instructions: list[int] = []
    for line in source.splitlines():
        tokens = line.partition(";")[0].split()
        if tokens:
            instructions += _encode_instruction(tokens, ids)
    # The header has the magic number, the version, the generator, the ids' bound and a 0.
    words = [_MAGIC, _VERSION_1_0, 0, len(ids) + 1, 0, *instructions]
    return struct.pack(f"<{len(words)}I", *words)


def _encode_instruction(tokens: list[str], ids: dict[str, int]) -> list[int]:
    if tokens[1:2] == ["="]:
        result, _, name, *operands = tokens
        # The result's id comes after its type, where it has one.
        if name.startswith("OpType"):
            operands.insert(0, result)
        else:
            operands.insert(1, result)
    else:
        name, *operands = tokens
    words: list[int] = []
    for operand in operands:
        words += _encode_operand(operand, ids)
    if name.startswith("!"):
        # A raw word, which holds the length already.
        return [int(name[1:], 0), *words]
    return [(len(words) + 1) << 16 | _OPCODES[name], *words]


def _encode_operand(operand: str, ids: dict[str, int]) -> tuple[int, ...]:
    if operand.startswith("%"):
        return (ids.setdefault(operand, len(ids) + 1),)
    if operand.startswith('"'):
        text = operand.strip('"').encode("ascii")
        word_count = len(text) // 4 + 1
        return struct.unpack(f"<{word_count}I", text.ljust(4 * word_count, b"\0"))
    if operand in _ENUMERANTS:
        return (_ENUMERANTS[operand],)
    return (int(operand.lstrip("!")),)
