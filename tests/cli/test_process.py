"""What only a real process shows: imports, pipes, encodings, terminals and signals."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import freewidth as fw
from tests.report.samples import PENGUINS

COMMAND = [sys.executable, "-m", "freewidth"]
MEASURE = ["measure", str(PENGUINS), "-k", "4", "--group", "species"]
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, terminals and signals")


def imported_by(arguments):
    script = (
        "import sys; before = set(sys.modules); from freewidth.cli import main; "
        f"main({arguments!r}, standalone_mode=False); print(*set(sys.modules) - before, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in done.stderr.split()} - set(sys.stdlib_module_names)


def test_help_needs_only_click():
    assert imported_by(["measure", "--help"]) == {"click", "freewidth"}


def test_a_plain_report_loads_no_drawing_library():
    assert imported_by(MEASURE) & {"matplotlib", "jinja2", "rich"} == {"rich"}


@on_posix
def test_a_closed_pipe_loses_no_file(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*COMMAND, *MEASURE, "-o", tmp_path / "r.json"], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert done.returncode == 0 and b"Error" not in done.stderr
    assert fw.load(tmp_path / "r.json").k == 4


def test_a_terminal_that_lacks_letters_gets_escapes():
    done = subprocess.run(
        [*COMMAND, "measure", "-", "-k", "2", "--group", "g"],
        input="x,g\n0,北\n1,Zoë\n5,Zoë\n".encode(),
        env=os.environ | {"PYTHONIOENCODING": "latin-1"},
        capture_output=True,
    )
    assert done.returncode == 0 and rb"\u5317" in done.stdout and "Zoë".encode("latin-1") in done.stdout


def test_a_missing_extra_says_what_to_install():
    script = "import sys; sys.modules['distributed'] = None; from freewidth.cli import main; main()"
    arguments = [*MEASURE, "--by", "island", "--scheduler", "unused"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 2 and "dask" in done.stderr and "Traceback" not in done.stderr


@on_posix
def test_a_terminal_gets_a_bar_and_ctrl_c_gets_an_answer(tmp_path):
    generator = np.random.default_rng(0)
    np.save(tmp_path / "hard.npy", generator.normal(size=(2000, 60)))
    (tmp_path / "labels.csv").write_text("g\n" + "a\nb\nc\nc\n" * 500)
    arguments = ["measure", "hard.npy", "--labels", "labels.csv", "-k", "60", "--group", "g", "-o", "r.json"]
    screen, terminal = os.openpty()
    with subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        os.close(terminal)
        shown = b""
        while b"levels proven" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        report = process.communicate()[0]
    os.close(screen)
    assert process.returncode == 130
    assert b"Interrupted" in report and b"\x1b" not in report
    assert fw.load(tmp_path / "r.json").interrupted


def test_a_notebook_s_backend_costs_no_output(tmp_path):
    environment = os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    subprocess.run(
        [*COMMAND, *MEASURE, "-o", "r.html", "-o", "r.json"], cwd=tmp_path, env=environment, check=True
    )
    assert "<svg" in (tmp_path / "r.html").read_text("utf-8") and fw.load(tmp_path / "r.json").k == 4


def test_an_output_that_crashes_costs_no_other(tmp_path):
    script = "import sys; sys.modules['jinja2'] = None; from freewidth.cli import main; main()"
    arguments = [*MEASURE, "-o", "r.html", "-o", "r.json"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2 and "Could not write r.html" in done.stderr and "Traceback" not in done.stderr
    assert fw.load(tmp_path / "r.json").k == 4
