"""Every `python` and `sh` block of the README and the docs runs as written, in page order."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"^```.*?^```$|`[^`\n]*`", re.MULTILINE | re.DOTALL)
SET_UP = re.compile(r"python3 -m venv .*\.venv/bin/", re.DOTALL)
PAGES = {
    str(page.relative_to(ROOT)): blocks
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if (blocks := BLOCK.findall(page.read_text(encoding="utf-8")))
}


def program(blocks):
    """One program for a page, whose Python blocks share their names. CI runs the README's set-up itself."""
    shell = "import subprocess; subprocess.run(['bash', '-euo', 'pipefail', '-c', {!r}], check=True)\n"
    return "".join(
        code if language == "python" else shell.format(SET_UP.sub("", code)) for language, code in blocks
    )


def run(blocks, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        [sys.executable, "-c", program(blocks)],
        cwd=folder,
        env=os.environ | {"PATH": path, "MPLBACKEND": "agg"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path):
    finished = run(PAGES[page], tmp_path)
    assert finished.returncode == 0, finished.stderr


def test_a_failing_command_fails_its_page(tmp_path):
    finished = run([("sh", "freewidth measure absent.csv -k 3 --group a\ntrue\n")], tmp_path)
    assert finished.returncode != 0
    assert "absent.csv" in finished.stderr


def test_links_between_pages_lead_somewhere():
    broken = [
        (page.name, target)
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", CODE.sub("", page.read_text(encoding="utf-8")))
        if not (page.parent / target).exists()
    ]
    assert broken == []
