"""Runs every code block in the README and the docs.

A page's `python` blocks make one script, run in an empty folder. A block that starts with
`# file: NAME` is saved there instead. `bash` blocks that call `contextual-bench` are run too.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from docs import generate_catalogues

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(page, tmp_path):
    script = []
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if saved := re.match(r"# file: (\S+)\n", code):
            script.append(f"open({saved[1]!r}, 'w').write({code[saved.end() :]!r})")
        elif language == "python":
            script.append(code)
        elif language == "bash" and code.startswith("contextual-bench"):
            program = f"{shlex.quote(sys.executable)} -m contextual_bench"
            line = re.sub(r"(?m)^contextual-bench", program, code)
            script.append(f"__import__('subprocess').run(['sh', '-ec', {line!r}], check=True)")
        else:
            assert language in ("text", "console"), f"No test would run this block:\n{code}"
    if "stable_baselines3" in "".join(script):
        pytest.importorskip("stable_baselines3")
    (tmp_path / "page.py").write_text("\n".join(script), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "page.py"],
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_catalogues_match_the_docstrings():
    for name, page in generate_catalogues.pages().items():
        saved = (ROOT / "docs" / name).read_text(encoding="utf-8")
        assert saved == page, "Run python docs/generate_catalogues.py"
