import pytest

from bgai.estimates import Estimate
from bgai.experiments.differences import difference, studentised_range


@pytest.mark.parametrize(
    ("count", "freedom", "tabled"), [(2, 1, 17.97), (2, 4, 3.927), (3, 10, 3.877), (6, 3, 8.037), (20, 120, 5.126)]
)
def test_the_studentised_range_is_as_in_the_tables(count, freedom, tabled):
    assert studentised_range(count, freedom) == pytest.approx(tabled, rel=2e-3)


def test_two_groups_get_welchs_interval_and_more_groups_a_wider_one():
    first, second = [5, 6, 7], [1, 2, 3]
    welch = Estimate.around(4, (2 / 3) ** 0.5, freedom=4)
    assert difference(first, second, 2).low == pytest.approx(welch.low, abs=0.01)
    assert difference(first, second, 6).low == pytest.approx(4 - 6.706 / 3**0.5, abs=0.01)
