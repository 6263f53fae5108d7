"""Load a pickle that holds plain data and numpy arrays of numbers, and refuse any other.

A pickle can call whatever it names. Here its names lead only to the stand-ins below, so that not even numpy obeys it.
"""

import collections
import io
import pickle
import re
from typing import Any

import numpy as np

_NUMBERS = re.compile(r"[biuf][1248]")


class _Dtype:
    def __init__(self, code: object, *_: object) -> None:
        if not (isinstance(code, str) and _NUMBERS.fullmatch(code)):
            raise ValueError(f"it holds an array of {str(code)[:20]!r}, and only arrays of numbers are loaded")
        self.code, self.order = code, "<"

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.order = ">" if state[1] == ">" else "<"


class Array(list[Any]):
    """A numpy array is loaded as the nested lists of its numbers."""

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, is_fortran, data = state
        self[:] = _from_buffer(data, dtype, shape, "F" if is_fortran else "C")


def _from_buffer(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: Any, *_: object) -> Any:
    numbers = np.frombuffer(data, dtype.order + dtype.code)
    # A shape such as (10**9, 0) would make many lists of no bytes.
    return numbers.reshape(shape, order=order).tolist() if numbers.size else []


_OF_NUMPY = {
    "dtype": _Dtype,
    "ndarray": None,
    "_reconstruct": lambda *_: Array(),
    "_frombuffer": _from_buffer,
    "scalar": lambda dtype, data: _from_buffer(data, dtype, (), "C"),
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _OF_NUMPY:
            return _OF_NUMPY[name]
        if (module, name) == ("collections", "OrderedDict"):
            return collections.OrderedDict
        raise ValueError(f"it names {f'{module}.{name}'[:80]}, and only plain data and numpy arrays are loaded")


def load_plain(data: bytes) -> Any:
    """Raise ValueError with the cause if the pickle is refused, or damaged."""
    try:
        return _Unpickler(io.BytesIO(data)).load()
    except ValueError:
        raise
    except Exception as error:
        # A damaged pickle can raise almost anything.
        raise ValueError(f"it is no whole pickle ({type(error).__name__})") from None
