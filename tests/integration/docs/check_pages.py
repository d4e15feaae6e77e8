"""usage: check_pages.py MARKDOWN_FILE...

Checks that each relative link leads to a file and to its heading, that the README lists every page of docs/,
and that docs/api.md names exactly the functions that the core exports and the headers define.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BLOCK = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
EXPORT = re.compile(r"^\s*(cuseam_\w+);", re.MULTILINE)
# A name that ends in an underscore is private to its header.
HELPER = re.compile(r"^static inline [^(;{]*\b(cuseam_\w*[a-z0-9])\(", re.MULTILINE)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = HEADING.findall(prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for path, anchor in LINK.findall(prose(page)):
        target = page.parent / path if path else page
        if not target.exists():
            yield f"{page}: the link to {path} leads nowhere"
        elif anchor and target.suffix == ".md" and anchor not in anchors(target):
            yield f"{page}: {target.name} has no heading for #{anchor}"


def unlisted_pages():
    manual = prose(ROOT / "README.md").partition("\n## Manual\n")[2]
    for page in sorted(ROOT.glob("docs/*.md")):
        if f"](docs/{page.name})" not in manual:
            yield f"README.md: add docs/{page.name} to the manual's table"


def index_faults():
    functions = set(EXPORT.findall((ROOT / "cmake/core.map").read_text()))
    for header in ROOT.glob("include-*/cuseam/*.h"):
        functions.update(HELPER.findall(header.read_text(encoding="utf-8")))
    listed = set(re.findall(r"`(cuseam_\w+)`", prose(ROOT / "docs/api.md"))) - {"cuseam_status"}
    yield from (f"docs/api.md: add {name}" for name in sorted(functions - listed))
    yield from (f"docs/api.md: there is no function {name}" for name in sorted(listed - functions))


def main(*pages):
    faults = [fault for page in pages for fault in broken_links(Path(page))]
    faults += [*unlisted_pages(), *index_faults()]
    print(*faults, f"links and the index in {len(pages)} pages, {len(faults)} faults", sep="\n")
    return 1 if faults or not pages else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
