"""Judges each of a page's code blocks by its language."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import checkout
import commands
from page import Page, Piece


def wrong_blocks(page: Page) -> Iterator[tuple[int, str]]:
    if not page.blocks:
        return
    unchecked = (commands.exception_for_all_of(page) or {}).get("unchecked", [])
    with tempfile.TemporaryDirectory(prefix="weft-docs-") as scratch:
        folder = Path(scratch).resolve()
        checkout.copy_to(folder)
        shell = commands.Shell(folder)
        for block in page.blocks:
            if block.language in commands.LANGUAGES:
                yield from commands.failing_commands(page, block, shell)
            elif block.language not in unchecked and (error := _error_in(block, folder)):
                yield block.line, error


def _error_in(block: Piece, folder: Path) -> str | None:
    match block.language:
        case "toml":
            return _error_in_scenario(block.text, folder)
        case "cpp":
            return _error_in_excerpt(block.text, "examples/*.[ch]pp", "tests/*.[ch]pp")
        case "cmake":
            return _error_in_excerpt(block.text, "examples/*CMakeLists.txt", "tests/*CMake*.txt")
        case "systemverilog":
            return _error_in_excerpt(block.text, "examples/*.sv")
        case "json":
            return _error_in_json(block.text)
        case "text":
            is_command = re.search(r"^(\$|weft|(build|\w*scripts)/\S+) ", block.text, re.MULTILINE)
            return "a command belongs in an sh or console block" if is_command else None
    return f"no test knows what to do with a block of {block.language}"


def _error_in_excerpt(text: str, *sources: str) -> str | None:
    """Indentation does not count, and a comment of "..." stands for any lines."""
    def lines_of(code: str) -> str:
        return "\n" + "".join(line.strip() + "\n" for line in code.splitlines() if line.strip())

    parts = re.split(r"^\s*(?://|#) \.\.\.$", text, flags=re.MULTILINE)
    pattern = r"(?:\n.*)*?".join(re.escape(lines_of(part)[:-1]) for part in parts) + r"\n"
    if any(re.search(pattern, lines_of(checkout.read(n))) for n in checkout.files_like(*sources)):
        return None
    return "the block is not an excerpt of " + " or ".join(sources)


def _error_in_scenario(text: str, folder: Path) -> str | None:
    if not _error_in_excerpt(text, "testbenches/*.toml", "examples/*.toml"):
        return None
    if not checkout.HAS_RTL and re.search(r"^\[?rtl\.", text, re.MULTILINE):
        return None
    (folder / "block.toml").write_text(text)
    done = subprocess.run([checkout.PROGRAM, "check", "block.toml"], cwd=folder,
                          capture_output=True, text=True)
    return f"weft check refuses the block:\n{done.stderr}" if done.returncode else None


def _error_in_json(text: str) -> str | None:
    try:
        json.loads(text)
    except ValueError as error:
        return f"the block is not JSON: {error}"
    return None
