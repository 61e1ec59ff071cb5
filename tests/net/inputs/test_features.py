import re
from pathlib import Path

import numpy as np
import pytest
from slow_features import slow_features
from slow_rules import random_boards

from bgai import rules
from bgai.errors import InputError
from bgai.net import FEATURES, encode, input_size
from bgai.training.starts import odd_starts

BOARDS = np.concatenate([random_boards(5, 150), odd_starts(np.random.default_rng(0), 30), rules.START[None]])


@pytest.fixture(scope="module")
def slowly():
    return [
        (slow_features(board, True), slow_features([-count for count in reversed(board)], False))
        for board in BOARDS[:, :26].tolist()
    ]


@pytest.mark.parametrize("name", FEATURES)
def test_a_feature_agrees_with_its_slow_obvious_version(slowly, name):
    expected = np.array([np.hstack([mover[name], opponent[name]]) for mover, opponent in slowly], float)
    assert expected.std() > 0
    np.testing.assert_allclose(encode(BOARDS, name), expected, atol=1e-5)


def test_inputs_come_in_the_order_of_their_names():
    names = ["shots", "raw-1", "pips", "shots"]
    assert input_size(names) == 48 + 198 + 2 + 48
    assert np.array_equal(encode(BOARDS, names), np.hstack([encode(BOARDS, name) for name in names]))
    assert encode(BOARDS[:0], names).shape == (0, input_size(names))
    assert encode(BOARDS).shape == (len(BOARDS), 344)


@pytest.mark.parametrize(
    ("inputs", "cause"), [("pip", "unknown input 'pip'.*pips"), ([], "at least one"), (3, "a name")]
)
def test_bad_names_are_refused(inputs, cause):
    with pytest.raises(InputError, match=cause):
        encode(BOARDS, inputs)


def test_the_docs_list_every_feature():
    text = (Path(__file__).parents[3] / "docs" / "formats.md").read_text(encoding="utf-8")
    table = text.partition("| About | Features |")[2].partition("\n\n")[0]
    assert re.findall(r"`(\w+)`", table) == list(FEATURES)
