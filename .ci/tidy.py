"""usage: tidy.py BUILD_DIR... [--only REGEX]

Runs clang-tidy once on each C and C++ file of the project that the builds compile. A file that several
targets compile is checked with the flags of the first.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def first_commands(builds: list[Path], only: str) -> dict[Path, object]:
    commands: dict[Path, object] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            file = Path(entry["file"]).resolve()
            written_by_hand = file.is_relative_to(ROOT) and not file.is_relative_to(build.resolve())
            if written_by_hand and file.suffix in (".c", ".cpp") and re.search(only, str(file)):
                commands.setdefault(file, entry)
    return commands


def passes(database: str, file: Path) -> bool:
    command = ["clang-tidy", "--quiet", "--extra-arg=-Wno-unknown-warning-option", "-p", database, str(file)]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if run.returncode != 0:
        print(run.stdout, end="", flush=True)
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("builds", nargs="+", type=Path)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    commands = first_commands(arguments.builds, arguments.only)
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(jobs) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        passed = sum(pool.map(lambda file: passes(database, file), commands))
    print(f"clang-tidy: {passed} of {len(commands)} files are clean")
    return 0 if commands and passed == len(commands) else 1


if __name__ == "__main__":
    sys.exit(main())
