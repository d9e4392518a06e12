"""The checkout and the build under test, which CTest names in the environment."""

import fnmatch
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("WEFT", ROOT / "build/bin/weft")).resolve()
BUILD = Path(os.environ.get("WEFT_BUILD", ROOT / "build"))
HAS_RTL = os.environ.get("WEFT_HAS_RTL", "1") == "1"


@cache
def files() -> list[str]:
    """Every source file, by its path from the root. A release archive has no git to ask."""
    found = []
    for folder, folders, names in os.walk(ROOT):
        folders[:] = [name for name in folders
                      if name not in (".git", ".cache", "__pycache__")
                      and not (Path(folder) == ROOT and name.startswith("build"))
                      and not Path(folder, name, "CMakeCache.txt").exists()]
        found += [str(Path(folder, name).relative_to(ROOT)) for name in names if name != ".git"]
    return sorted(found)


def files_like(*patterns: str) -> list[str]:
    """In a pattern, * also matches a slash."""
    return [name for name in files() if any(fnmatch.fnmatchcase(name, p) for p in patterns)]


def pages() -> list[str]:
    return files_like("README.md", "docs/*.md", "examples/*/README.md")


@cache
def read(name: str) -> str:
    return (ROOT / name).read_text(encoding="utf-8", errors="replace")


@cache
def code() -> str:
    """The text of all that is not the manual or its test."""
    left_out = set(files_like("*.md", "docs/*", "tests/docs/*.py"))
    return "\n".join(read(name) for name in files() if name not in left_out)


@cache
def _test_names() -> list[str]:
    cases = re.findall(r"^TEST(?:_[FP])?\(\s*(\w+),\s*(\w+)\)", code(), re.MULTILINE)
    names = [".".join(case) for case in cases]
    for listing in BUILD.rglob("CTestTestfile.cmake"):
        names += re.findall(r'^add_test\((?:\[=*\[|")?([^]" ]+)', listing.read_text(), re.MULTILINE)
    return names


def has_test(pattern: str) -> bool:
    if fnmatch.filter(_test_names(), pattern):
        return True
    # A build without Verilator does not register its tests, so only their form can be known.
    listings = [] if HAS_RTL else files_like("tests/rtl/CMakeLists.txt", "tests/cosim/CMake*")
    forms = re.findall(r"add_test\(NAME (\S+)", "\n".join(map(read, listings)))
    return any(fnmatch.fnmatchcase(pattern, re.sub(r"\$\{\w+\}", "*", form)) for form in forms)


@cache
def ask_weft(*arguments: str) -> str:
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True).stdout


def copy_to(folder: Path) -> None:
    """Makes a checkout that is already built: its build/bin has the programs under test, and
    `cmake --install build` installs the build under test. Its scripts build nothing and install no
    package. It is a copy because the scripts would follow links back to the real checkout."""
    for name in files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    (folder / "build").mkdir()
    (folder / "build/bin").symlink_to(PROGRAM.parent)
    _copy_install_script(folder / "build")
    (folder / "scripts/build").write_text("#!/bin/sh\n")
    (folder / "scripts/install-packages").write_text(
        '#!/bin/sh\necho "A test of the manual installs nothing: $*" >&2\nexit 1\n')


def _copy_install_script(build: Path) -> None:
    """Copies the script that `cmake --install` runs. The copy writes its list of installed files
    into `build`, so that the list of the user's own installation is not overwritten."""
    script = (BUILD / "cmake_install.cmake").read_text()
    script = re.sub(r'"[^"\n]*(?=/\$\{CMAKE_INSTALL_MANIFEST\}")', f'"{build}', script)
    (build / "cmake_install.cmake").write_text(script)
