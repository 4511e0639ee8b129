"""Keeps matrix products to the threads that a call may use."""

import functools
from typing import Any

from threadpoolctl import ThreadpoolController

_controller = functools.cache(ThreadpoolController)  # finding the libraries takes milliseconds


def blas_threads(count: int) -> Any:
    return _controller().limit(limits=count, user_api="blas")
