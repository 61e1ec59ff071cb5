import doctest
from pathlib import Path


def test_the_examples_in_the_notation_page_run():
    failed, attempted = doctest.testfile(str(Path(__file__).parents[3] / "docs" / "notation.md"), module_relative=False)
    assert attempted and not failed
