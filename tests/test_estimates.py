import numpy as np
import pytest

from bgai.estimates import MIN_SAMPLES, Tally


def verdicts(true_mean, decide, runs=200):
    rng = np.random.default_rng(3)
    for _ in range(runs):
        tally = Tally()
        for batch in rng.choice([-2, -1, 1, 2], p=[0.1, 0.4, 0.4, 0.1], size=(60, 100)) + true_mean:
            tally.add(batch)
            if decide(tally):
                break
        yield decide(tally)


def test_batches_add_up_to_the_whole():
    samples = np.random.default_rng(0).normal(1e6, 2, 500)
    tally = Tally()
    for batch in np.split(samples, [1, 1, 40]):
        tally.add(batch)
    assert tally.count == 500
    assert tally.mean == pytest.approx(samples.mean(), rel=1e-12)
    assert tally.standard_error == pytest.approx(samples.std(ddof=1) / np.sqrt(500))


def test_looking_often_fools_a_plain_interval_but_not_the_sequential_test():
    assert np.mean(list(verdicts(0, lambda tally: abs(tally.mean) > 1.96 * tally.standard_error))) > 0.2
    assert np.mean(np.abs(list(verdicts(0, Tally.clear_sign)))) <= 0.05


@pytest.mark.parametrize("sign", [1, -1])
def test_a_real_difference_is_found(sign):
    assert set(verdicts(0.12 * sign, Tally.clear_sign, runs=30)) == {sign}


def test_a_few_samples_decide_nothing():
    tally = Tally()
    tally.add(np.ones(MIN_SAMPLES - 1))
    assert tally.clear_sign() == 0
    tally.add([1])
    assert tally.clear_sign() == 1
