"""Arrays on their way in from users, and out to them."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Array = TypeVar("_Array", bound=np.ndarray)


def as_array(given: ArrayLike) -> NDArray:
    """Rows of unequal length become an array of objects, which the caller then refuses in its own words."""
    try:
        return np.asarray(given)
    except ValueError:
        return np.empty(0, object)


def read_only(array: _Array) -> _Array:
    view = array.view()
    view.flags.writeable = False
    return view
