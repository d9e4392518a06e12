"""The manual's code runs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_manuals_example(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    code = "".join(re.findall(r"^```python\n(.*?)^```", Path("docs/tasks/python.md").read_text(),
                              re.MULTILINE | re.DOTALL))
    made = {}
    exec(code, made)
    assert made["tomahawk"].settings["switch.clock"] != made["generic"].settings["switch.clock"]
    printed = capsys.readouterr().out
    assert printed.startswith("True ") and re.findall(r"# (\{.*)", code)[0] in printed
