"""Install the library as a user would, into a fresh environment outside the checkout."""

import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest

from tests.book.chapters import ROOT, read
from tests.book.small_book import build, lay_out, notebook_of, rebuild

REPOSITORY = "https://github.com/owner/name"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def example(page):
    return re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)[1]


@pytest.fixture
def project(tmp_path):
    """A git repository that holds the library."""
    folder = tmp_path / "project"
    shutil.copytree(ROOT / "lib", folder / "lib", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md", ".gitignore":
        shutil.copy(ROOT / name, folder)
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for arguments in ["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "Snapshot"]:
        run("git", *arguments, cwd=folder)
    return folder


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """An empty environment, which is also the working folder."""
    folder = tmp_path / "fresh"
    run(sys.executable, "-m", "venv", folder)
    monkeypatch.chdir(folder)
    # Compiling every module would double the time. To pip, 0 switches such an option on.
    monkeypatch.setenv("PIP_NO_COMPILE", "0")
    # Those that are imported are then compiled once, and not by each process.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    yield folder
    monkeypatch.undo()
    shutil.rmtree(folder)


def check_the_wheel_runs_the_readme_without_the_books_tools(fresh):
    python = fresh / "bin/python"
    run(python, "-m", "pip", "install", *fresh.glob("unrealizable-*.whl"))
    installed = run(python, "-m", "pip", "list").lower()
    assert "numba" in installed
    assert not re.search("sphinx|jupyter.book|pytest|distributed", installed)
    assert str(fresh) in run(python, "-c", "import lib; print(lib.__file__)")
    promised = re.findall(r"print\(.*\)  # (.*)", example("README.md"))
    assert run(python, "-W", "error", "-c", example("README.md")).splitlines() == promised


def test_on_binder_an_edit_of_lib_takes_effect(project, fresh):
    """repo2docker installs the requirements, then the project itself, and then runs postBuild."""
    environment = os.environ | {
        "PATH": f"{fresh / 'bin'}:{os.environ['PATH']}",
        "PYTHONPATH": "",
        "PYTHONWARNINGS": "",
    }
    # The notebooks have their own test, so here Jupyter does nothing.
    (fresh / "bin/jupyter").symlink_to(shutil.which("true"))
    for command in "pip install --no-deps -e .", "pip install --no-deps .", ROOT / "postBuild":
        run("bash", "-c", command, cwd=project, env=environment)
    where = "import importlib.util; print(importlib.util.find_spec('lib').origin)"
    assert run("python", "-I", "-c", where, env=environment).strip() == str(
        project / "lib/__init__.py"
    )


@pytest.mark.parametrize(
    "names, others, tests",
    [
        (
            ["ipython", "ipywidgets"],
            ["backcall", "decorator", "pickleshare", "ipython_genutils"],
            "display",
        ),
        (["xarray"], [], "test_storage.py"),
        (["narwhals"], [], "test_tables.py"),
    ],
    ids=["Colab's kernel", "saving through memory", "a user's tables"],
)
def test_the_lowest_versions_allowed_will_do(tmp_path, names, others, tests):
    project = (ROOT / "pyproject.toml").read_text()
    lowest = [name + "==" + re.search(f'"{name}>=([0-9.]+)', project)[1] for name in names]
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path, *lowest, *others)
    # Old releases call what their own dependencies have since deprecated.
    options = "-q", "-p", "no:cacheprovider", "-W", "ignore::DeprecationWarning"
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    run(sys.executable, "-m", "pytest", *options, f"tests/{tests}", cwd=ROOT, env=environment)


def figures(notebook):
    return nbformat.writes(notebook).count("data:image/svg+xml")


def download(folder, address):
    """Build a chapter. Return its download, and the wheel that its page offers."""
    chapter, html = "book/committee/framework", folder / "_build/html"
    source = read(chapter)
    if not address:
        source.cells.append(nbformat.v4.new_code_cell("from sklearn import datasets"))
    lay_out(folder, source, chapter)
    if address:
        settings = folder / "_config.yml"
        settings.write_text(settings.read_text().replace('url: ""', f"url: {REPOSITORY}"))
    assert rebuild(folder).returncode == 0
    page = (html / f"{chapter}.html").read_text()
    for button in (
        "mybinder.org/v2/gh/owner/name/main?urlpath=lab/tree",
        "owner/name/blob/notebooks",
    ):
        assert (f"{button}/{chapter}.ipynb" in page) == address
    assert ("github.com" in page) == address
    assert f'_sources/{chapter}.ipynb"' in page

    notebook = nbformat.read(html / f"_sources/{chapter}.ipynb", 4)
    text = nbformat.writes(notebook)
    assert figures(notebook) >= 3 and "<script" not in text
    assert ("(https://owner.github.io/name/book/committee/solutions.html)" in text) == address
    first = notebook.cells[0].source
    assert (f'"git+{REPOSITORY}@main"' in first) == address != ("scikit-learn" in first)
    assert address or ("Library (.whl)" in first and "Library (.whl)" in page)
    return notebook, (html / chapter).parent / re.search(r'href="([^"]+\.whl)"', page)[1]


def test_a_download_runs_after_doing_what_its_first_cell_says(tmp_path, project, fresh):
    """Filling an environment takes a minute, so one serves the wheel and both kinds of download."""
    from_git, _ = download(tmp_path / "known", address=True)
    from_wheel, wheel = download(tmp_path / "unknown", address=False)
    shutil.copy(wheel, fresh)
    check_the_wheel_runs_the_readme_without_the_books_tools(fresh)

    pip = fresh / "bin/python", "-m", "pip"
    run(*pip, "install", "nbclient", "ipykernel")
    # Git finds the repository's address on this disk.
    local = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{project.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": REPOSITORY,
        "BOOK_MODE": "live",
        "PYTHONPATH": "",
    }
    # Only the second asks for scikit-learn, so the first runs without it.
    for notebook in from_git, from_wheel:
        # Each first cell has to bring the library, and what the library depends on.
        run(*pip, "uninstall", "--yes", "unrealizable", "scikit-sundae")
        nbformat.write(notebook, fresh / "download.ipynb")
        run(fresh / "bin/jupyter-execute", "--inplace", "download.ipynb", env=os.environ | local)
        assert figures(nbformat.read(fresh / "download.ipynb", 4)) == figures(notebook)


def test_on_github_the_address_comes_from_the_environment(tmp_path):
    assert build(tmp_path, notebook_of(""), address=True).returncode == 0
    assert "mybinder.org/v2/gh/owner/name/" in (tmp_path / "_build/html/book/page.html").read_text()
    assert REPOSITORY in (tmp_path / "_build/html/_sources/book/page.ipynb").read_text()


def test_the_cluster_example_runs(tmp_path):
    (tmp_path / "example.py").write_text(example("book/reference/limits.md"))
    # A little above the residual error, 0.01392.
    assert 0.0139 < float(run(sys.executable, "example.py", cwd=tmp_path)) < 0.0143
