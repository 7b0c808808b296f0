"""Runs each page's examples in order, in a folder that holds the files of `sample_files.py`."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest

from semvec_fast import _kernels
from semvec_fast.cli import main
from tests import stand_in_transformers
from tests.get_wordnet import get_wordnet
from tests.sample_files import write_sample_files

pytestmark = pytest.mark.unsanitized("other tests cover the same kernels")

ROOT = Path(__file__).parent.parent
PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
NOT_PROGRAMS = {"text", "json", "toml"}
INSTALL_OR_BENCHMARK = re.compile(
    r"(\w+=\S+ )*(pip|apt|git clone|cd|make|pytest|python setup\.py|python -m "
    r"(pip|venv|build|pytest|nltk\.downloader|benchmarks\.\w+|tests\.\w+))( |$)"
)
SCRIPTS = {  # arguments, and a pattern of what is printed
    "classify_reviews.py": (["reviews.tsv"], "60 held-out reviews: 100"),
    "contextual_senses.py": ([], "With embeddings:"),
    "demo.py": (["--library", "library"], "this port: a numbered endpoint"),
}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_sample_files(folder)
    get_wordnet()
    return folder


@pytest.fixture
def in_sample_folder(samples, tmp_path, monkeypatch):
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")


def serve_dask(stack):
    """Makes `Client()` join a small cluster on loopback, which starts sooner than its own."""
    import dask
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    cluster = stack.enter_context(
        LocalCluster(n_workers=2, processes=False, protocol="tcp", **options)
    )
    stack.enter_context(dask.config.set(scheduler_address=cluster.scheduler_address))


def build_kernel(source, monkeypatch):
    """Makes `source` the kernel `lengths`, which the architecture page adds."""
    headers = ROOT / "semvec_fast/_kernels"
    Path("lengths.pyx").write_text(f"# distutils: include_dirs = {headers}\n{source}")
    command = [sys.executable, "-m", "Cython.Build.Cythonize", "-iXcdivision=True", "lengths.pyx"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(ROOT), "CFLAGS": "-O0"})
    monkeypatch.setattr(_kernels, "__path__", [*_kernels.__path__, str(Path.cwd())])


def run_commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["semvec"]:
            try:
                status = main(words[1:])
            except SystemExit as stop:  # as after --version
                status = stop.code
            assert status == 0, line
        elif words:
            assert INSTALL_OR_BENCHMARK.match(line), f"this test cannot run {line!r}"


@PAGES
def test_examples_run(page, in_sample_folder, monkeypatch):
    text, names = page.read_text("utf-8"), {"__name__": "example"}
    with ExitStack() as stack:
        if "Client()" in text:
            serve_dask(stack)
            stack.callback(lambda: "client" in names and names["client"].close())
        for fence in FENCE.finditer(text):
            language, block = fence[2], textwrap.dedent(fence[3])
            if language == "python":
                blank_lines = "\n" * text.count("\n", 0, fence.start(3))  # for tracebacks
                exec(compile(blank_lines + block, page, "exec"), names)
            elif language == "sh":
                run_commands(block)
            elif language == "cython":
                build_kernel(block, monkeypatch)
            else:
                assert language in NOT_PROGRAMS, f"mark this python, sh or text: {fence[0]}"


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_scripts_run(script, in_sample_folder, monkeypatch, capsys):
    arguments, expected = SCRIPTS[script.name]
    monkeypatch.setattr(sys, "argv", [script.name, *arguments])
    monkeypatch.setitem(sys.modules, "transformers", stand_in_transformers)
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(expected, capsys.readouterr().out)


@PAGES
def test_links_lead_somewhere(page):
    prose = FENCE.sub("", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", FENCE.sub("", target.read_text("utf-8")), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_reference_is_current():
    for path, text in runpy.run_path(ROOT / "docs/make_reference.py")["pages"]().items():
        is_current = path.read_text("utf-8") == text
        assert is_current, f"{path.name} is stale; run `python docs/make_reference.py`"
