"""Keeps each matrix product in the thread of its task, as the tasks already use all cores."""

import functools
from typing import Any

from threadpoolctl import ThreadpoolController

_controller = functools.cache(ThreadpoolController)  # finding the libraries takes milliseconds


def one_blas_thread() -> Any:
    return _controller().limit(limits=1, user_api="blas")
