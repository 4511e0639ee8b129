"""The package's error and warning, and the checks that options share."""

import errno
import numbers
import sys
import traceback
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import takewhile

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class GpuburstError(Exception):
    """A mistake that the user can mend. The message names the cause and the remedy."""


class GpuburstWarning(UserWarning):
    """The result is valid, but may not answer the question that was asked."""


def warn_caller(message: str) -> None:
    """The warning points at the first line outside this package."""
    frames = traceback.walk_stack(sys._getframe())
    inside = (frame.f_globals.get("__name__", "").startswith("gpuburst.") for frame, _ in frames)
    warnings.warn(message, GpuburstWarning, stacklevel=1 + sum(takewhile(bool, inside)))


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise GpuburstError(f"{option} is {value!r}. Choose from {', '.join(choices)}.")


def check_whole(option: str, value: object, low: int, high: int = 2**62) -> int:
    """Return `value` as an int. Whole floats such as 1e4 are welcome."""
    if isinstance(value, numbers.Real) and low <= float(value) and value <= high and value % 1 == 0:
        return int(value)  # type: ignore[call-overload]
    span = f"of at least {low:,}" if high == 2**62 else f"from {low:,} to {high:,}"
    raise GpuburstError(f"{option} is {value!r}, but must be a whole number {span}.")


def check_seed(seed: object) -> int:
    return check_whole("--seed", seed, 0, 2**64 - 1)


def check_probability(option: str, value: object) -> float:
    if isinstance(value, numbers.Real) and 0 < float(value) < 1:
        return float(value)
    raise GpuburstError(f"{option} is {value!r}, but must be a number between 0 and 1.")


def explained(error: OSError, action: str) -> str:
    remedy = " Free some space, or choose another disk." * (error.errno in NO_ROOM)
    return f"Cannot {action}: {error.strerror or error}.{remedy}"


@contextmanager
def explaining_os_errors(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GpuburstError(explained(error, action)) from error
