"""Finds the links and names on a page that lead nowhere."""

import fnmatch
import re
from collections.abc import Iterator
from functools import cache

import checkout
from page import Page

# Names that have the form of ours, but belong to other programs.
FOREIGN_NAMES = {"config_db.json", "Queue_Up", "Queue_Down"}


def broken_links(page: Page) -> Iterator[tuple[int, str]]:
    for link, target, anchor in page.local_links():
        if not target.exists():
            yield link.line, f"the link {link.text} leads to no file"
        elif anchor and (target.suffix != ".md" or anchor not in Page(target).anchors()):
            yield link.line, f"the link {link.text} leads to no heading"


def unknown_names(page: Page) -> Iterator[tuple[int, str]]:
    for span in page.code_spans:
        if span.text not in FOREIGN_NAMES and (error := _error_in(span.text)):
            yield span.line, f"`{span.text}` {error}"


def _error_in(text: str) -> str | None:
    """Tells what a code span is by its form. One of no known form is let through."""
    words = text.split() or [""]
    if words[0] in ("weft", "build/bin/weft") and len(words) > 1:
        return None if _is_command(words[1:]) else "is no command of weft, with those options"
    if "/" in words[0] and words[0].split("/")[0] in _top_folders():
        return None if has_path(words[0]) else "is not in the checkout"
    if header := re.fullmatch(r"<weft/([a-z_]+/\w+\.hpp)>", text):
        return None if checkout.files_like("*/include/weft/" + header[1]) else "is no header"
    if re.fullmatch(r"[\w/]+\.(toml|[ch]pp|sv|sed|py|md|txt|json|csv|html|vcd|pcap)", text):
        return None if _is_file(text) else "is no file of the checkout or of the program"
    if re.fullmatch(r"[A-Z][a-z]\w*\.[\w*/]+", text):
        return None if checkout.has_test(text) else "is no test"
    if re.fullmatch(r"[A-Z][a-z]\w*(::\w+)?", text):
        return None if re.search(rf"\b{text}\b", checkout.code()) else "is not in the code"
    if re.fullmatch(r"[a-z_]+(\.\w+)+", text) and text.split(".")[0] in _top_tables():
        return None if _is_key_or_metric(text) else "is no key or metric"
    return None


def has_path(path: str) -> bool:
    """NAME and MODULE stand for any name."""
    pattern = re.sub(r"NAME|MODULE", "*", path).rstrip("/")
    return bool(checkout.files_like(pattern, pattern + "/*"))


def _is_file(name: str) -> bool:
    """A file that the program reads or writes is named in its code, and may go in any folder."""
    is_result = name.endswith((".json", ".csv", ".html"))
    in_code = name.split("/")[-1] if is_result else name
    return has_path(name) or has_path("*/" + name) or in_code in checkout.code()


@cache
def _top_folders() -> set[str]:
    return {name.split("/")[0] for name in checkout.files() if "/" in name}


def _is_command(words: list[str]) -> bool:
    command = [] if words[0].startswith("-") else words[:1]
    usage = checkout.ask_weft(*command, "--help")
    options = [word.split("=")[0] for word in words if word.startswith("--")]
    return (" ".join(["weft", *command, "["]) in usage
            and all(re.search(rf"{re.escape(option)}(?![\w-])", usage) for option in options))


@cache
def _keys_and_metrics() -> list[str]:
    listed = checkout.ask_weft("params") + checkout.ask_weft("params", "--metrics")
    return re.findall(r"^[a-z_][\w.]*", listed, re.MULTILINE)


@cache
def _top_tables() -> set[str]:
    """Without those whose entries the user names."""
    names = _keys_and_metrics()
    return ({name.split(".")[0] for name in names if "." in name}
            - {name.split(".")[0] for name in names if ".NAME." in name})


def _is_key_or_metric(text: str) -> bool:
    pattern = re.sub(r"[A-Z]{2,}", "*", text)
    return any(fnmatch.filter(_keys_and_metrics(), form) for form in (pattern, pattern + ".*"))
