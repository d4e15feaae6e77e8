"""Checks that includes point one way. Usage, from the repository's root: layers.py FILE...

The files are all of the project's. It prints each fault, and fails if there is one.
"""

import graphlib
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each part's folders, lowest first. A folder includes only itself and those before it. Its subfolders
# belong to it, and the files at a part's root stand last.
ROWS = {
    "core": "base registry loader device stream memory work compile sharing host instance cli",
    "plugin-cuda": "vendor driver device memory module work copy sharing compile",
    "tests": "fakes support conformance unit robustness integration abi bench",
}

# What a part or a folder may include from outside its own part, besides the public headers.
IMPORTS = {
    "plugin-cuda": "core/base",
    "tests": "core/base examples",
    "tests/fakes": "plugin-cuda/copy",  # the fake driver has a twin of the plugin's gather kernel
    "tests/unit": "core plugin-cuda",
    "tests/robustness": "core plugin-cuda",  # the fuzzers call the parsers directly
}

PUBLIC_HEADERS = "include-public include-native"
MAX_ROOT_FILES = 6
C_SUFFIXES = (".c", ".h", ".cpp", ".hpp", ".cu", ".cuh", ".inc")

# Literals are matched too, so that a /* inside one starts no comment.
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"(?P<quoted>[^"]+)"|<(?P<angled>[^>]+)>)')


def part_of(path: str) -> str:
    return path.split("/")[0]


def folder_of(path: str) -> str:
    """The folder right below the part, or "" for a file at the part's root."""
    names = path.split("/")
    return names[1] if len(names) > 2 else ""


def is_below(path: str, folders: str) -> bool:
    return any(path.startswith(folder + "/") for folder in folders.split())


def blank_comment(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[0].startswith("/") else match[0]


def includes_of(path: str) -> Iterator[tuple[int, str, bool]]:
    """Each include's line number and name, and whether the name is in quotes."""
    text = COMMENT_OR_LITERAL.sub(blank_comment, Path(path).read_text("utf-8-sig", "replace"))
    for number, line in enumerate(text.split("\n"), 1):
        if match := INCLUDE.match(line):
            yield number, match["quoted"] or match["angled"], bool(match["quoted"])


def resolve(path: str, name: str, quoted: bool, files: set[str]) -> list[str]:
    """The project's files that an include in `path` may mean. A system or generated header gives none."""
    beside = [posixpath.dirname(path)] if quoted else []
    for folder in [*beside, part_of(path), "core"]:
        if (found := posixpath.normpath(posixpath.join(folder, name))) in files:
            return [found]
    if not quoted:
        return []
    # A target may have more include folders. They must not hide an include from the check.
    matches = sorted(file for file in files if file.endswith("/" + posixpath.normpath(name)))
    return [file for file in matches if part_of(file) == part_of(path)] or matches


def why_forbidden(path: str, included: str) -> str:
    """Why `path` may not include `included`, or "" if it may."""
    part = part_of(path)
    if part_of(included) != part:
        imports = [folders for owner, folders in IMPORTS.items() if is_below(path, owner)]
        allowed = " ".join([PUBLIC_HEADERS, *imports])
        return "" if is_below(included, allowed) else f"from outside {part}/ it may include only: {allowed}"
    row = [*ROWS[part].split(), ""]
    own, other = folder_of(path), folder_of(included)
    if own not in row or other not in row:
        return ""  # layout_faults names the folder
    if row.index(other) <= row.index(own):
        return ""
    return f"{part}/{own} stands before " + (f"{part}/{other}" if other else f"the root of {part}/")


def layout_faults(files: set[str]) -> Iterator[str]:
    for part, row in ROWS.items():
        own = sorted(file for file in files if part_of(file) == part)
        for folder in sorted({folder_of(file) for file in own} - {"", *row.split()}):
            yield f"{part}/{folder}: error: this folder is in no layer; add it to ROWS in .ci/layers.py"
        loose = [file for file in own if not folder_of(file) and file != f"{part}/CMakeLists.txt"]
        if len(loose) > MAX_ROOT_FILES:
            yield f"{part}: error: its root has {len(loose)} source files, and may keep {MAX_ROOT_FILES}"


def circle_faults(graph: dict[str, list[str]]) -> Iterator[str]:
    """Takes one include out of `graph` for each circle that it reports."""
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield f"{circle[0]}: error: includes go in a circle: {' -> '.join(circle)}"
            graph[circle[0]] = [file for file in graph[circle[0]] if file != circle[1]]


def include_faults(files: set[str]) -> Iterator[str]:
    graph: dict[str, list[str]] = {}
    for path in sorted(file for file in files if part_of(file) in ROWS and file.endswith(C_SUFFIXES)):
        for number, name, quoted in includes_of(path):
            found = resolve(path, name, quoted, files)
            if len(found) > 1:
                yield f'{path}:{number}: error: "{name}" may be {" or ".join(found)}; name its folder too'
            elif found:
                graph.setdefault(path, []).append(found[0])
                if reason := why_forbidden(path, found[0]):
                    yield f"{path}:{number}: error: includes {found[0]}, but {reason}"
    yield from circle_faults(graph)


def main() -> int:
    files = set(sys.argv[1:])
    if not files:
        sys.exit(__doc__)
    faults = [*layout_faults(files), *include_faults(files)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
