"""Writes seeds for the code, cache_entry and source fuzzers: compile_seeds.py NAME FOLDER."""

import struct
import sys
from pathlib import Path

PTX = b""".version 7.0 // "x"
.file 1 "a{.cu" /* } */
.visible .entry k(.param .u64 .ptr .align 8 a, .param .align 4 .b8 b[12]) .maxntid 32 { ret; }
"""

SOURCE = """#include <a.h> // \u00e9 \U0001f600
 # /* c */ include_next \\
"b.h"
%:include NAME(x) /* d */
#define H "c.h"
#if __has_include(<d.h>) && 1'000
auto s = R"x(
#include "no.h")x" "\\"" '"' __TIME__;
#endif
"""


def cubin() -> bytes:
    info = struct.pack("<BBHIHHI", 4, 0x17, 12, 0, 0, 0, 8 << 18)
    info += struct.pack("<BBHIHHI", 4, 0x45, 12, 0, 1, 8, 5000) + struct.pack("<BBH", 3, 0x19, 5008)
    symbol = struct.pack("<IBBHQQ", 1, 0x12, 0x10, 3, 0, 0)
    sections = [
        (0, b"", 0, 0),
        (3, b"\0k\0", 0, 0),
        (2, symbol, 1, 0),
        (1, b"code", 0, 0),
        (0x70000000, info, 2, 3),
    ]
    body, table = b"", b""
    for kind, contents, link, more in sections:
        table += struct.pack("<IIQQQQIIQQ", 0, kind, 0, 0, 64 + len(body), len(contents), link, more, 1, 0)
        body += contents
    end = 64 + len(body)
    header = struct.pack(
        "<HHIQQQIHHHHHH", 2, 190, 1, 0, end + len(table), end, 0, 64, 56, 1, 64, len(sections), 1
    )
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + header + body + table + bytes(56)


def code() -> list[bytes]:
    parts = [(2, cubin()), (1, PTX)]
    entries = b"".join(struct.pack("<HHIQ48x", kind, 0x101, 64, len(data)) + data for kind, data in parts)
    fatbin = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries
    bundle = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<QQQQ", 1, 57, 4, 1) + b"ncode"
    return [cubin(), PTX, fatbin, bundle]


def cache_entry() -> list[bytes]:
    header = b"CUSEAMKC" + struct.pack("<II16xIIQ", 1, 1, 1, 2, 4)
    return [header + b"code\0sm_90\0log\0f<int>\0_Z1f\0" + b"\0a.h\0" + b"\2" + bytes(24) + b"b.h\0"]


def source() -> list[bytes]:
    encodings = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le", "cp1252"]
    return [SOURCE.replace("\n", end).encode(each, "replace") for each in encodings for end in ("\n", "\r\n")]


if __name__ == "__main__":
    name, folder = sys.argv[1:]
    for number, seed in enumerate({"code": code, "cache_entry": cache_entry, "source": source}[name]()):
        Path(folder, f"seed-{number}").write_bytes(seed)
