"""usage: follow_tutorial.py PAGE EMPTY_FOLDER CUSEAM_URL

Does what a reader of the tutorial does. The words before a block say what it is for:

    Save as `FILE`:               it is that file
    Add to `FILE`:                it goes at that file's end
    in place of `find_package`:   it is the other way in, with which the finished project must configure

Any other block is ```sh, which is run, and then ```text, with which its output must end. There, "…"
stands for the rest of a line.
"""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"(Save as|Add to) `([\w.]+)`:$")


def run(command, folder):
    result = subprocess.run(command, cwd=folder, text=True, capture_output=True, timeout=300)
    if result.returncode != 0:
        sys.exit(f"this failed:\n{command[-1]}\n{result.stdout}{result.stderr}")
    return result.stdout


def main(page, folder, url):
    folder = Path(folder)
    output = fetch = None
    checked = 0
    for words, language, code in BLOCK.findall(Path(page).read_text(encoding="utf-8")):
        if file := FILE.search(words):
            with open(folder / file[2], "w" if file[1] == "Save as" else "a", encoding="utf-8") as saved:
                saved.write(code)
        elif words.endswith("in place of `find_package`:"):
            fetch = code
        elif language == "sh" and output is None:
            output = run(["bash", "-euo", "pipefail", "-c", code], folder)
        elif language == "text" and output is not None:
            if not re.search("^" + re.escape(code).replace("…", ".*") + r"\Z", output, re.MULTILINE):
                sys.exit(f"{page} promises:\n{code}but the output is:\n{output}")
            output = None
            checked += 1
        else:
            sys.exit(f"{page} does not say what to do with this block:\n{code}")
    if output is not None or not checked or not fetch:
        sys.exit(f"{page} lacks a run's output, or the way in without find_package")

    project = folder / "CMakeLists.txt"
    project.write_text(re.sub(r"find_package\(.*\)\n", lambda _: fetch, project.read_text()))
    run(["cmake", "-B", "fetched", f"-DCUSEAM_URL={url}"], folder)
    print(f"{checked} runs gave what the tutorial says")


if __name__ == "__main__":
    main(*sys.argv[1:])
