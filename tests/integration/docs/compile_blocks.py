"""usage: compile_blocks.py CUDA_INCLUDE_DIR MARKDOWN_FILE...

Compiles each ```c and ```cpp block, which is a whole file or whole functions with their #includes.
Errors name the line of the Markdown file.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
COMPILERS = {"c": ["cc", "-x", "c", "-std=c11"], "cpp": ["c++", "-x", "c++", "-std=c++17"]}
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def compiles(language, code, cuda_include_dir):
    warnings = ["-Wall", "-Wextra", "-Werror", "-Wno-unused-function", "-Wno-missing-field-initializers"]
    folders = [f"-I{ROOT}/include-public", f"-I{ROOT}/include-native", "-isystem", cuda_include_dir]
    command = [*COMPILERS[language], *warnings, *folders, "-fsyntax-only", "-"]
    return subprocess.run(command, input=code, text=True).returncode == 0


def main(cuda_include_dir, *pages):
    blocks = faults = 0
    for page in map(Path, pages):
        text = page.read_text(encoding="utf-8")
        for block in BLOCK.finditer(text):
            if block[1] in COMPILERS:
                line = text.count("\n", 0, block.start(2)) + 1
                blocks += 1
                faults += not compiles(block[1], f'#line {line} "{page}"\n{block[2]}', cuda_include_dir)
    print(f"{blocks} blocks in {len(pages)} pages, {faults} faults")
    return 1 if faults or not blocks else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
