"""Runs the commands in a page's code blocks."""

import fnmatch
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import checkout
from page import Page, Piece, matches

LANGUAGES = ("", "sh", "console")
LIST = "tests/docs/run_elsewhere.toml"
NEEDS_RTL = r"scenarios/rtl\b|\brtl_bench\b|\b(own|frame)_rtl\b|rtl\.mine\.|\brtl/build\b"


@dataclass
class Command:
    line: int
    text: str
    shown: str | None = None  # its output, in a console block

    @cached_property
    def words(self) -> list[str]:
        return shlex.split(self.text.replace("\\\n", " ").split("<<")[0], comments=True)


def commands_in(block: Piece) -> list[Command]:
    if block.language not in LANGUAGES:
        return []
    is_console = block.language == "console" or block.text.startswith("$ ")
    found: list[Command] = []
    is_open = False
    for number, line in enumerate(block.text.splitlines(), block.line + 1):
        if is_open:
            found[-1].text += "\n" + line
        elif is_console and found and not line.startswith("$ "):
            found[-1].shown += line + "\n"
            continue
        elif line.strip() and not line.startswith("#"):
            found.append(Command(number, line.removeprefix("$ "), "" if is_console else None))
        else:
            continue
        syntax = subprocess.run(["bash", "-nc", found[-1].text], capture_output=True)
        is_open = line.endswith("\\") or bool(syntax.stderr)
    return found


def exceptions() -> list[dict]:
    return tomllib.loads(checkout.read(LIST))["exception"]


def exception_for_all_of(page: Page) -> dict | None:
    return next((e for e in exceptions() if page.path == checkout.ROOT / e.get("page", "")), None)


def exception_for(page: Page, command: Command) -> dict | None:
    text = " ".join(command.words)
    for entry in exceptions():
        if any(fnmatch.fnmatchcase(text, form) for form in entry.get("commands", [])):
            return entry
    return exception_for_all_of(page)


def _error_in_exception(entry: dict, command: Command) -> str | None:
    program = command.words[0]
    if "page" not in entry and program.startswith(("scripts/", "synth_scripts/", "examples/")):
        if not os.access(checkout.ROOT / program, os.X_OK):
            return f"there is no script {program}"
    if "test" in entry and not checkout.has_test(test := entry["test"].format(*command.words)):
        return f"{LIST} leaves it to the test {test}, which does not exist"
    if "run_by" in entry:
        call = entry.get("as", "{0}").format(*command.words)
        runner = checkout.read(entry["run_by"]) if entry["run_by"] in checkout.files() else ""
        if not re.search(rf"^[^#\n]*{re.escape(call)}(?![\w-])", runner, re.MULTILINE):
            return f"{LIST} leaves it to {entry['run_by']}, which does not run {call}"
    return None


class Shell:
    """The reader's terminal for one page. It starts in `folder`, which is a copy of the checkout,
    and has an empty home folder. It keeps the working folder, the exported variables and the
    status from one command to the next."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.home = folder / "build/home"
        self.home.mkdir()
        self.state = ""
        self.status = 0

    def run(self, text: str) -> str:
        state = self.folder / "build/shell_state"
        keep = f'{{ declare -px; printf "cd %q" "$PWD"; }} >{shlex.quote(str(state))}'
        script = f"{self.state}\ntrap {shlex.quote(keep)} EXIT\n(exit {self.status})\n{text}"
        path = f"{self.folder}/build/bin{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "HOME": str(self.home)}
        done = subprocess.run(["bash", "-o", "pipefail", "-c", script], cwd=self.folder,
                              env=environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        self.state, self.status = state.read_text(), done.returncode
        return done.stdout


def failing_commands(page: Page, block: Piece, shell: Shell) -> Iterator[tuple[int, str]]:
    """Runs a block's commands, and yields the line and the error of each that fails."""
    commands = commands_in(block)
    if not checkout.HAS_RTL and any(re.search(NEEDS_RTL, c.text) for c in commands):
        commands = [command for command in commands if exception_for(page, command)]
    if not shutil.which("tshark"):  # conda-forge does not have it
        commands = [command for command in commands if command.words[0] != "tshark"]
    for command, following in zip(commands, [*commands[1:], None]):
        if entry := exception_for(page, command):
            error = _error_in_exception(entry, command)
            if not error and "instead" in entry:
                if checkout.HAS_RTL or not entry.get("needs_rtl"):
                    error = _error_in_run(page, Command(command.line, entry["instead"]), shell)
        else:
            may_fail = following is not None and following.words == ["echo", "$?"]
            error = _error_in_run(page, command, shell, may_fail)
        if error:
            yield command.line, f"{command.text}\n{error}"


def _error_in_run(page: Page, command: Command, shell: Shell, may_fail: bool = False) -> str | None:
    output = shell.run(command.text)
    if shell.status != 0 and not may_fail:
        return f"It ends with status {shell.status}. Mend it, or list it in {LIST}.\n{output}"
    if command.shown is not None and not matches(command.shown, output):
        return f"The page shows other output than this:\n{output}"
    for table in re.findall(r"^\|.*\n\|---.*\n(?:\|.*\n)+", output, re.MULTILINE):
        if f"\n\n{table}\n" not in page.text + "\n":
            return f"The page lacks this table:\n{table}"
    return None
