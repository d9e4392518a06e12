"""check_page.py PAGE: checks a page of the manual, as docs/internals/testing.md describes."""

import sys
from pathlib import Path

from blocks import wrong_blocks
from mentions import broken_links, unknown_names
from page import Page


def errors_in(path: Path) -> list[tuple[int, str]]:
    page = Page(path.resolve())
    return sorted([*broken_links(page), *unknown_names(page), *wrong_blocks(page)])


if __name__ == "__main__":
    errors = errors_in(Path(sys.argv[1]))
    for line, error in errors:
        print(f"{sys.argv[1]}:{line}: {error}")
    sys.exit(1 if errors else 0)
