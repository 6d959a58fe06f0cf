"""Settings that the notebooks' kernels inherit."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

os.environ.update(
    BOOK_MODE="test",
    PYTHONWARNINGS="error::RuntimeWarning,error::UserWarning",
    # The suite already runs one process on each core.
    OMP_NUM_THREADS="1",
)

# A kernel runs this file when it starts.
SHARING = {"PYTHONSTARTUP": str(Path(__file__).parent / "tests/book/shared_results.py")}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--thorough", action="store_true", help="try the laws on a hundred times as many problems"
    )


def pytest_configure(config: pytest.Config) -> None:
    """Make a folder that lasts as long as this session. Its workers inherit the name."""
    if not hasattr(config, "workerinput"):
        folder = TemporaryDirectory(prefix="book-")
        config.add_cleanup(folder.cleanup)
        os.environ["BOOK_SESSION"] = folder.name
        os.environ.setdefault("BOOK_RESULTS", folder.name)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """Under nbmake, tell `check_prose` which notebook it is in, and share the solvers' results."""
    for name in "BOOK_PAGE", *SHARING:
        os.environ.pop(name, None)
    if item.path.suffix == ".ipynb":
        os.environ.update(SHARING, BOOK_PAGE=str(item.path))


@pytest.fixture(scope="session")
def sharing() -> dict[str, str]:
    """The environment in which a kernel shares its solvers' results with the others."""
    return SHARING
