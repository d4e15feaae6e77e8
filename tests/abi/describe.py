"""usage: describe.py frozen INCLUDE_DIR
       describe.py exports INCLUDE_DIR VERSION_SCRIPT

Prints what the public headers declare: as the lines that frozen.c checks, or as the core's version script,
with the functions that VERSION_SCRIPT lacks in a node for the headers' version.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PUBLIC_NAME = re.compile(r"(cuseam_|CUSEAM_|Opaque)\w*[^_]")
INCLUDE = "#include <cuseam/plugin.h>\n"


def clang(include_dir, source, *options):
    command = ["clang", "-std=c11", "-I", include_dir, "-x", "c", "-", *options]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def declarations(include_dir):
    return json.loads(clang(include_dir, INCLUDE, "-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]


def is_public(node):
    return PUBLIC_NAME.fullmatch(node.get("name", ""))


def is_exported(node):
    return node["kind"] == "FunctionDecl" and is_public(node) and node.get("storageClass") != "static"


def children(node, kind):
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def type_of(node):
    return node["type"]["qualType"]


def number_macros(include_dir):
    """The macros that stand for a number, but for the version, which rises."""
    pattern = r"^#define (CUSEAM_(?!VERSION)\w*[^_ ]) \(?(?:-?\d|U?INT\d+_).*$"
    return sorted(re.findall(pattern, clang(include_dir, INCLUDE, "-E", "-dM"), re.MULTILINE))


def facts(include_dir):
    """Yields each line with a {} for every number, and the C expressions that give the numbers."""
    for node in declarations(include_dir):
        name = node.get("name")
        if node["kind"] == "EnumDecl":
            for constant in filter(is_public, children(node, "EnumConstantDecl")):
                yield f"VALUE({constant['name']}, {{}})", [constant["name"]]
        elif is_exported(node):
            yield f"FUNCTION({name}, {type_of(node)})", []
        elif not is_public(node):
            continue
        elif node["kind"] == "TypedefDecl" and not type_of(node).startswith("struct "):
            yield f"TYPEDEF({name}, {type_of(node)})", []
        elif node["kind"] == "RecordDecl" and node.get("completeDefinition"):
            fields = children(node, "FieldDecl")
            kind = "GROWING" if fields[0]["name"] == "struct_size" else "FIXED"
            yield f"{kind}_STRUCT({name}, {{}}, {{}})", [f"sizeof({name})", f"_Alignof({name})"]
            for field in fields:
                place = f"{name}, {field['name']}"
                yield f"FIELD({place}, {{}}, {type_of(field)})", [f"offsetof({place})"]
    for name in number_macros(include_dir):
        yield f"VALUE({name}, {{}})", [name]


def evaluate(include_dir, expressions):
    source = INCLUDE + "int main(void) {\n"
    for expression in expressions:
        source += f'if (({expression}) < 0) printf("%lld\\n", (long long)({expression}));\n'
        source += f'else printf("%llu\\n", (unsigned long long)({expression}));\n'
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "evaluate")
        clang(include_dir, source + "}\n", "-w", "-o", program)
        numbers = subprocess.check_output([program], text=True).split()
    return [number + "u" if int(number) >= 2**63 else number for number in numbers]


def print_frozen(include_dir):
    lines, expressions = zip(*facts(include_dir))
    numbers = evaluate(include_dir, [expression for group in expressions for expression in group])
    print("/* Written by tests/abi/record.sh. */")
    print("\n".join(lines).format(*numbers))


def print_exports(include_dir, version_script):
    pattern = r"(CUSEAM_[\d.]+) \{\s*global:([^}]*?)(?:local:[^}]*)?\}"
    found = re.findall(pattern, Path(version_script).read_text())
    nodes = {version: set(re.findall(r"(\w+);", names)) for version, names in found}
    declared = {node["name"] for node in declarations(include_dir) if is_exported(node)}
    added = declared.difference({"cuseam_plugin_entry"}, *nodes.values())
    if added:
        major, minor = evaluate(include_dir, ["CUSEAM_VERSION_MAJOR", "CUSEAM_VERSION_MINOR"])
        nodes.setdefault(f"CUSEAM_{major}.{minor}", set()).update(added)
    print("/* The core's exports, by the release that added them. Written by tests/abi/record.sh. */")
    parent = ""
    for version, names in nodes.items():
        print(f"{version} {{\n    global:")
        print("".join(f"        {name};\n" for name in sorted(names)), end="")
        print(f"}} {parent};" if parent else "    local:\n        *;\n};")
        parent = version


if __name__ == "__main__":
    {"frozen": print_frozen, "exports": print_exports}[sys.argv[1]](*sys.argv[2:])
