"""A Markdown page, taken apart."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt


@dataclass
class Piece:
    """Some of a page's text, and the line on which its block or paragraph starts."""

    line: int
    text: str
    language: str = ""


class Page:
    def __init__(self, path: Path):
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self.blocks: list[Piece] = []
        self.links: list[Piece] = []
        self.code_spans: list[Piece] = []
        self.headings: list[tuple[str, str]] = []  # such as ("h2", "Timing")

        tokens = MarkdownIt("commonmark").enable("table").parse(self.text)
        line = 1
        for before, token in zip([None, *tokens], tokens):
            line = token.map[0] + 1 if token.map else line
            if token.type in ("fence", "code_block"):
                self.blocks.append(Piece(line, token.content, token.info.strip()))
            elif token.type == "inline":
                self._read_inline(token, line)
                if before.type == "heading_open":
                    self.headings.append((before.tag, "".join(c.content for c in token.children)))

    def _read_inline(self, token, line: int) -> None:
        for child in token.children:
            if child.type == "code_inline":
                self.code_spans.append(Piece(line, child.content))
            elif child.type in ("link_open", "image"):
                self.links.append(Piece(line, child.attrs.get("href", child.attrs.get("src"))))

    def anchors(self) -> set[str]:
        """The names that GitHub gives the headings; a repeated one gets a number."""
        names = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
                 for _, text in self.headings]
        return {f"{name}-{earlier}" if (earlier := names[:index].count(name)) else name
                for index, name in enumerate(names)}

    def local_links(self) -> list[tuple[Piece, Path, str]]:
        """Each link that stays in the checkout, with its file and its anchor."""
        found = []
        for link in self.links:
            if not re.match(r"[a-z]+:", link.text):
                name, _, anchor = link.text.partition("#")
                target = (self.path.parent / name).resolve() if name else self.path
                found.append((link, target, anchor))
        return found


def matches(shown: str, actual: str) -> bool:
    """A shown line of "..." stands for any lines, and "..." within a line for any text."""
    pattern = ""
    for line in shown.strip("\n").splitlines():
        if line.strip() == "...":
            pattern += r"(?:.*\n)*?"
        else:
            pattern += ".*".join(map(re.escape, line.rstrip().split("..."))) + r"\n"
    lines = "".join(line.rstrip() + "\n" for line in actual.strip("\n").splitlines())
    return re.fullmatch(pattern, lines) is not None
