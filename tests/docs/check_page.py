"""check_page.py PAGE: checks a page of the manual, as docs/internals/testing.md describes."""

import sys
from pathlib import Path

from blocks import wrong_blocks
from mentions import broken_links, unknown_names
from page import Page


def faults_in(path: Path) -> list[tuple[int, str]]:
    page = Page(path.resolve())
    return sorted([*broken_links(page), *unknown_names(page), *wrong_blocks(page)])


if __name__ == "__main__":
    faults = faults_in(Path(sys.argv[1]))
    for line, fault in faults:
        print(f"{sys.argv[1]}:{line}: {fault}")
    sys.exit(1 if faults else 0)
