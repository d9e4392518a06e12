"""What must hold of the manual as a whole, and that the check of a page can fail."""

import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import checkout
import commands
from check_page import errors_in
from page import Page

BLOCK_HEADINGS = ["Purpose", "Timing", "Parameters", "What is left out", "How it is verified"]
LONE_FLOW = "build/bin/weft run testbenches/scenarios/lone_flow.toml"


def block(language, text):
    return f"```{language}\n{text}\n```\n"


class Manual(unittest.TestCase):
    def test_links_from_the_readme_reach_every_page(self):
        reached, waiting = set(), [checkout.ROOT / "README.md"]
        while waiting:
            path = waiting.pop()
            if path not in reached and path.suffix == ".md" and path.exists():
                reached.add(path)
                waiting += [target for _, target, _ in Page(path).local_links()]
        self.assertEqual([p for p in checkout.pages() if checkout.ROOT / p not in reached], [])

    def test_every_block_has_the_same_headings(self):
        names = checkout.files_like("docs/internals/blocks/*.md")
        self.assertTrue(names)
        for name in names:
            headings = [text for tag, text in Page(checkout.ROOT / name).headings if tag == "h2"]
            self.assertEqual(headings, BLOCK_HEADINGS, name)

    def test_every_exception_is_needed_and_explained(self):
        pages = [Page(checkout.ROOT / name) for name in checkout.pages()]
        used = [commands.exception_for(page, command)
                for page in pages for piece in page.blocks
                for command in commands.commands_in(piece)]
        for entry in commands.exceptions():
            self.assertTrue(entry in used, f"no page needs {entry}")
            self.assertTrue(entry["why"])

    def test_every_shipped_scenario_begins_with_one_line_on_what_it_shows(self):
        """`weft examples` lists that line, in the 67 columns beside the name."""
        names = checkout.files_like("testbenches/scenarios/*.toml")
        self.assertTrue(names)
        for name in names:
            first_line = checkout.read(name).splitlines()[0]
            self.assertRegex(first_line, r"^# [A-Z](?:(?!\. ).){20,65}\.$", name)


class PlantedErrors(unittest.TestCase):
    def errors(self, text):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "page.md")
            path.write_text("# A `page`\n\n" + text)
            return "\n".join(error for _, error in errors_in(path))

    def expect(self, cases):
        """Each text has its error; they share a page, since a page takes a copy of the checkout."""
        found = self.errors("\n\n".join(text for text, _ in cases))
        for text, error in cases:
            self.assertRegex(found, error, text)

    def test_a_right_page_passes(self):
        self.assertEqual(self.errors("\n".join([
            "[here](#a-page) `tlm/link` `Credits.*` `Switch` `link.rate` `weft run --json`\n",
            block("sh", "cd docs\nexport NAME=README.md\ntest -f ../$NAME  # state is kept"),
            block("sh", "cd ..\ntest -f $NAME  # from one block to the next too"),
            block("console", "$ ls -A ~"),
            block("console", f"$ {LONE_FLOW} \\\n  --set seed=2\n...: completed at ...\n..."),
            block("console", "$ false\n$ echo $?\n1"),
            block("toml", "link.rate = 'NDR'"),
            block("cpp", "class TwoChoices final : public weft::RoutingPolicy {\n// ...\n};"),
        ])), "")

    def test_what_leads_nowhere_is_found(self):
        self.expect([
            ("[a](absent.md)", "absent.md leads to no file"),
            ("[a](#absent)", "#absent leads to no heading"),
            ("`tlm/absent`", "not in the checkout"),
            ("`absent_scenario.toml`", "is no file"),
            ("`<weft/link/absent.hpp>`", "is no header"),
            ("`Credits.AreAbsent`", "is no test"),
            ("`Switch::absent`", "not in the code"),
            ("`link.absent`", "is no key"),
            ("`weft absent`", "absent` is no command"),
            ("`weft run --absent`", "--absent` is no command"),
        ])

    def test_wrong_blocks_are_found(self):
        self.expect([
            (block("sh", f"{LONE_FLOW} --absent | cat"), "cat\nIt ends with status 2"),
            ("    absent-program", "absent-program\nIt ends with status 127"),
            (block("sh", "scripts/install-packages absent"), "installs nothing"),
            (block("console", f"$ {LONE_FLOW}\n...\n  flows        2 of 2 completed\n..."),
             "toml\nThe page shows other output"),
            (block("console", "$ seq 2\n1"), "seq 2\nThe page shows other output"),
            (block("sh", r"printf '| a |\n|---|\n| 1 |\n'") + "\n| a |\n|---|\n| 2 |", "lacks"),
            (block("toml", "link.absent = 1"), "weft check refuses"),
            (block("cpp", "};\n// ...\n#include <weft/switch/absent.hpp>"), "not an excerpt"),
            (block("systemverilog", "logic absent_q;"), r"not an excerpt of examples/\*\.sv"),
            (block("json", "{"), "not JSON"),
            (block("text", "weft run s.toml"), "belongs in an sh"),
            (block("python", "pass"), "no test knows"),
        ])

    def test_an_exception_that_nothing_backs_is_found(self):
        entries = [{"commands": ["scripts/demo"], "run_by": "scripts/test"},
                   {"commands": ["scripts/study *"], "test": "Study.{1}"},
                   {"commands": ["slow"], "instead": "exit 5"},
                   {"commands": ["scripts/absent"]}]
        with mock.patch("commands.exceptions", return_value=entries):
            self.expect([
                (block("sh", "scripts/demo"), "does not run scripts/demo"),
                (block("sh", "scripts/study absent"), re.escape("the test Study.absent")),
                (block("sh", "slow"), "status 5"),
                (block("sh", "scripts/absent"), "there is no script"),
            ])

    def test_commands_leave_the_checkout_alone(self):
        command = 'touch "$(dirname "$(realpath scripts/study)")/left_behind"'
        self.assertEqual(self.errors(block("sh", command)), "")
        self.assertFalse((checkout.ROOT / "scripts/left_behind").exists())


if __name__ == "__main__":
    unittest.main()
