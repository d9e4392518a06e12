"""Prints one library with the cells of several liberty files, since Yosys and ABC read only one.

Usage: merge_liberty.py FILE NAME [FILE NAME]...   A NAME is what errors call its FILE.
"""

import re
import sys
from collections.abc import Iterator

COMMENT_OR_STRING = r'/\*.*?\*/|//[^\n]*|"(?:[^"\\]|\\.)*"'
# A group of a library, up to its opening brace.
HEAD = re.compile(r'(\w+)\s*\(\s*"?([^()"]*?)"?\s*\)\s*\{$')
UNITS = {
    "time_unit": r'\btime_unit\s*:\s*"?([\d.]+)\s*(\w+)',
    "capacitive_load_unit": r'\bcapacitive_load_unit\s*\(\s*([\d.]+)\s*,\s*"?(\w+)',
}


class Library:
    def __init__(self, path: str, name: str) -> None:
        self.name = name
        with open(path, encoding="latin-1") as file:
            text = re.sub(COMMENT_OR_STRING, lambda found: found[0] if found[0][0] == '"' else " ",
                          file.read(), flags=re.S)
        self.units = {}
        for unit, pattern in UNITS.items():
            found = re.search(pattern, text)
            self.units[unit] = f"{float(found[1]):g}{found[2].lower()}" if found else "unset"
        # Each is a kind, a name, and the text inside its braces.
        self.groups: list[tuple[str, str, str]] = []
        depth = start = 0
        for token in re.finditer(COMMENT_OR_STRING + "|[{}]", text, re.S):
            if token[0] == "{":
                depth += 1
                if depth == 2:
                    head = HEAD.search(text, start, token.end())
                    start = token.end()
            elif token[0] == "}":
                depth -= 1
                if depth == 1:
                    if head:
                        self.groups.append((head[1], head[2], text[start:token.start()]))
                    start = token.end()
                elif depth == 0:
                    self.open_text = text[:token.start()]
                    return
        sys.exit(f"{name} has no whole library; name a liberty file")

    def names_of(self, kind_pattern: str) -> list[str]:
        return [name for kind, name, _ in self.groups if re.fullmatch(kind_pattern, kind)]

    def additions(self, suffix: str) -> Iterator[str]:
        """Its cells and what they refer to. Files may give one name to different templates."""
        templates = set(self.names_of(r"\w+_template"))

        def renamed(name: str) -> str:
            return name + suffix if name in templates else name

        for kind, name, body in self.groups:
            if kind in ("cell", "type") or kind.endswith("_template"):
                body = re.sub(r'\(\s*"?([^()"\s]+)"?\s*\)(?=\s*\{)',
                              lambda use: use[0].replace(use[1], renamed(use[1])), body)
                yield f"  {kind} ({renamed(name)}) {{{body}}}\n"


def check_fit(libraries: list[Library]) -> None:
    first = libraries[0]
    owners: dict[str, Library] = {}
    for library in libraries:
        for unit, value in library.units.items():
            if value != first.units[unit]:
                sys.exit(f"{unit} is {first.units[unit]} in {first.name} and {value} in "
                         f"{library.name}; name the files of one library")
        for cell in library.names_of("cell"):
            if owners.setdefault(cell, library) is not library:
                sys.exit(f"the cell {cell} is in both {owners[cell].name} and {library.name}; "
                         "name the files of one corner, each once")


def main(arguments: list[str]) -> None:
    libraries = [Library(*pair) for pair in zip(arguments[::2], arguments[1::2])]
    check_fit(libraries)
    parts = [libraries[0].open_text]
    for index, library in enumerate(libraries[1:], 1):
        parts.extend(library.additions(f"_of_file_{index}"))
    sys.stdout.buffer.write("".join(parts + ["}\n"]).encode("latin-1"))


if __name__ == "__main__":
    main(sys.argv[1:])
