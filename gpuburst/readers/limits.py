"""The sizes past which an input is refused. docs/inputs.md lists them."""

from pathlib import Path

from gpuburst.core.errors import GpuburstError

LONGEST_TOKEN = 1_000_000  # characters
MOST_MARKS = 1000  # on one letter; sorting them for NFC takes quadratic time
LONGEST_LINE = 64_000_000  # characters in a line or a cell
DEEPEST_NESTING = 200
MOST_FIELDS = 1000
MOST_MEMBERS = 5_000_000
MOST_EXPANSION = 200  # text and XML shrink by 3 to 30 times
FREE_EXPANSION = 256 << 20  # bytes that any file may unpack to
LARGEST_TREE = 128 << 20  # bytes of a file that is parsed as a whole
MOST_SEGMENTS = 20_000_000


def check_expansion(path: Path, unpacked: int) -> None:
    if unpacked > FREE_EXPANSION and unpacked > MOST_EXPANSION * path.stat().st_size:
        raise GpuburstError(
            f"{path} unpacks to over {MOST_EXPANSION} times its size, which real texts do not. "
            "If it is sound, unpack it first."
        )


def check_fields(count: int) -> None:
    if count > MOST_FIELDS:
        raise GpuburstError(
            f"The texts have over {MOST_FIELDS:,} fields of metadata. Remove those not needed, "
            "or give --format matrix if they are counts of words."
        )


def check_nesting(place: object, depth: int) -> None:
    if depth > DEEPEST_NESTING:
        raise GpuburstError(
            f"{place} is nested over {DEEPEST_NESTING} deep. Close the elements that are left open."
        )


def check_tree(path: Path, size: int) -> None:
    if size > LARGEST_TREE:
        raise GpuburstError(
            f"{path} is over {LARGEST_TREE >> 20} MiB, the limit for its format. Split it."
        )
