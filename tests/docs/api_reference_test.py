"""The reference for the public headers is made from them, and is up to date."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import checkout


def generate(root):
    return subprocess.run([root / "scripts/api-reference"], capture_output=True, text=True)


class ApiReference(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        checkout.copy_to(self.root)

    def test_the_page_is_up_to_date_and_the_html_has_the_members(self):
        done = generate(self.root)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stdout, checkout.read("docs/reference/api.md"),
                         "run: scripts/api-reference > docs/reference/api.md")
        html = self.root / "build/api"
        self.assertIn("weft/harness/testbench.hpp", (html / "index.html").read_text())
        self.assertIn("close_waveform", (html / "classweft_1_1Instance.html").read_text())

    def test_a_new_type_is_listed_and_must_have_a_comment(self):
        with (self.root / "tlm/switch/include/weft/switch/marker.hpp").open("a") as header:
            header.write("namespace weft {\n/// Says much. And more.\nstruct Plain {};\n\n"
                         "struct Bare {};\n}\n")
        done = generate(self.root)
        self.assertIn("| `Plain` | Says much. |", done.stdout)
        self.assertIn("marker.hpp: Bare needs a /// comment", done.stderr)
        self.assertEqual(done.returncode, 1)


if __name__ == "__main__":
    unittest.main()
