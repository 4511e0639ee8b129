"""Small jobs that together launch every kernel. Each returns the device's answer and NumPy's."""

from collections.abc import Callable
from typing import Any

from gpuburst.api.checks import resampling, scanning, windows, words
from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import Device

Check = Callable[[Device], tuple[Array, Array]]

CHECKS: dict[str, Any] = {**scanning.CHECKS, **resampling.CHECKS, **words.CHECKS, **windows.CHECKS}
