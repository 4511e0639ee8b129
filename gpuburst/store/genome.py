"""A genome: four bit-packed indicators, from which every base set follows."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property, reduce
from typing import Any

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.events import parse_bases
from gpuburst.core.wording import Remarks, counted
from gpuburst.readers import fasta
from gpuburst.readers.discovery import Files
from gpuburst.store.base import Indicator, Store, StoreWriter

BASES = "ACGT"
PLANES = ("strong", "keto", "valid", "masked")  # in the order of the bits in a base's code
MEMBERS = {"strong": frozenset("CG"), "keto": frozenset("GT"), "valid": frozenset(BASES)}


class Genome(Store):
    kind = "genome"

    @cached_property
    def stretches(self) -> Array:
        return self.array("stretches").read().reshape(-1, 2)

    @cached_property
    def base_counts(self) -> dict[str, int]:
        return dict(zip(BASES, self.array("base_counts").read().tolist(), strict=True))

    def find(self, event: str) -> Indicator:
        bases = parse_bases(event)
        count = sum(self.base_counts[base] for base in bases)
        return Indicator(event, count, lambda first, stop: self._read_bases(bases, first, stop))

    def _read_bases(self, bases: frozenset[str], first: int, stop: int) -> Array:
        def plane(name: str) -> Array:
            return self.array(name).read(first, stop)

        for name, members in MEMBERS.items():
            if bases == members:
                return plane(name)
        strong, keto = plane("strong"), plane("keto")
        each = (
            (strong if base in MEMBERS["strong"] else ~strong)
            & (keto if base in MEMBERS["keto"] else ~keto)
            for base in bases
        )
        found = reduce(np.bitwise_or, each)
        return found & plane("valid") if "A" in bases else found  # a gap has the bits of an A

    def describe(self) -> str:
        gaps = self.length - sum(self.base_counts.values())
        sequences = counted(self.attributes["sequences"], "sequence")
        return f"a genome of {sequences} and {counted(self.length, 'position')}, {gaps:,} in gaps"

    def info(self) -> dict[str, Any]:
        gaps = self.length - sum(self.base_counts.values())
        return super().info() | {"gaps": gaps, "bases": self.base_counts}


class _Packer:
    """Packs bases' codes into the planes, and notes their counts and the edges of the gaps."""

    def __init__(self, writer: StoreWriter) -> None:
        # Real DNA does not compress in two bits a base, but its gaps and masks do.
        self.planes = [writer.array(name, np.uint64, name in PLANES[2:]) for name in PLANES]
        self.length = 0
        self.base_counts = np.zeros(4, np.int64)
        self.edges: list[Array] = []
        self._held = np.empty(0, np.uint8)
        self._last_valid = np.zeros(1, np.uint64)

    def append(self, codes: Array) -> None:
        self.length += len(codes)
        codes = np.concatenate([self._held, codes])
        whole = len(codes) // 64 * 64
        self._held = codes[whole:]
        if whole:
            self._pack(codes[:whole])

    def close(self) -> None:
        self._pack(np.pad(self._held, (0, 64 - len(self._held))))

    def _pack(self, codes: Array) -> None:
        words = [np.packbits(codes & (1 << bit), bitorder="little").view("<u8") for bit in range(4)]
        strong, keto, valid, _ = words
        each = (valid & ~(strong | keto), strong & ~keto, strong & keto, keto & ~strong)
        self.base_counts += [np.bitwise_count(bits).sum(dtype=np.int64) for bits in each]
        previous = np.concatenate([self._last_valid, valid[:-1]])
        changes = valid ^ (valid << 1 | previous >> 63)
        changed = np.flatnonzero(changes)
        places = np.flatnonzero(np.unpackbits(changes[changed].view(np.uint8), bitorder="little"))
        self.edges.append((self.planes[0].length + changed[places >> 6]) * 64 + (places & 63))
        self._last_valid = valid[-1:]
        for plane, packed in zip(self.planes, words, strict=True):
            plane.append(packed)


def _cut_at_records(edges: Array, offsets: Array) -> Array:
    """`edges` are the starts and ends of runs of bases, in turn. A new record also ends a run."""
    inside = offsets[np.searchsorted(edges, offsets, "right") % 2 == 1]
    pairs = np.sort(np.concatenate([edges, inside, inside])).reshape(-1, 2)
    return pairs[pairs[:, 0] < pairs[:, 1]]


def write_genome(
    writer: StoreWriter, files: Files, remarks: Remarks, report: Callable[[int], None]
) -> None:
    packer = _Packer(writer)
    names: list[str] = []
    starts = []
    done = 0
    for path in files.paths:
        for block in fasta.read(path, lambda more: report(done + more)):  # noqa: B023
            names += block.names
            starts.append(packer.length + block.starts)
            packer.append(block.codes)
        done += path.stat().st_size
    packer.close()
    if len(set(names)) < len(names):
        raise GpuburstError(
            f"Two records in {', '.join(files.names[:3])} are named "
            f"{Counter(names).most_common(1)[0][0]!r}. A name ends at the header's first space, "
            "and must be unique: rename one."
        )
    offsets = np.concatenate([*starts, [packer.length]])
    remarks["Empty records"] += [names[i] for i in np.flatnonzero(np.diff(offsets) == 0)]
    writer.write("stretches", _cut_at_records(np.concatenate(packer.edges), offsets).ravel())
    writer.write("base_counts", packer.base_counts)
    writer.finish(Genome.kind, names, offsets, reading={"format": "fasta"}, notes=remarks.lines())
