import doctest
from pathlib import Path


def test_the_examples_of_the_python_page_run_as_shown():
    page = Path(__file__).parents[2] / "docs" / "python.md"
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 20
    assert outcome.failed == 0
