"""Compiled code is reused between processes, is never stale, and needs no writable folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import contextual_agents

SCRIPT = """
import numpy as np
from numba.core import event
from contextual_agents.estimators.table import Table
with event.install_recorder("numba:run_pass") as passes:
    table = Table.new(2)
    table.keys[0], table.book["used"] = 3, 1
    print(table.grown(4).slots.argmax(), len(passes.buffer) > 0)
"""


def run(folder, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", SCRIPT]  # -c puts the copy first on the path
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def copy_package(folder):
    source, skip = Path(contextual_agents.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(source, folder / "contextual_agents", ignore=skip)


def test_reused_until_a_helper_in_another_file_changes(tmp_path):
    package = copy_package(tmp_path)
    table = package / "estimators" / "table.py"
    table.write_text(
        table.read_text().replace("slot = key & mask", "slot = probe(key) & mask")
        + "from contextual_agents.probe import probe\n"
    )
    helper = "from contextual_agents.jit import helper\nprobe = helper(lambda key: key + {})\n"
    (package / "probe.py").write_text(helper.format(0))
    assert run(tmp_path) == ["3", "True"]
    assert run(tmp_path) == ["3", "False"]
    (package / "probe.py").write_text(helper.format(1))
    assert run(tmp_path) == ["4", "True"]


def test_works_where_nothing_is_writable(tmp_path):
    # Files where the folders would go, since permissions do not stop root.
    (copy_package(tmp_path) / "estimators" / "__pycache__").touch()
    (tmp_path / "home").touch()
    home = str(tmp_path / "home")
    assert run(tmp_path, HOME=home, XDG_CACHE_HOME=home) == ["3", "True"]
    assert not list(tmp_path.rglob("*.nbi"))
