"""Waiting for a condition, and expecting an error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pytest

import tabwire

RUNS_OUT = 3
"""A timeout within which a call finds what is in its way, even on a busy machine."""


def eventually[T](check: Callable[[], T | None], timeout: float = 40) -> T:
    """Polls until `check` returns something true, and returns that. Exceptions are not caught."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout} s"
        time.sleep(0.02)
    return value


@contextmanager
def fails(reason: str, *words: str) -> Iterator[pytest.ExceptionInfo[tabwire.Error]]:
    """Expects the block to raise an error of this reason, with all these words in its message."""
    with pytest.raises(tabwire.Error) as caught:
        yield caught
    assert caught.value.reason == reason, str(caught.value)
    for word in words:
        assert word in caught.value.message, f"{word!r} is not in {caught.value}"
