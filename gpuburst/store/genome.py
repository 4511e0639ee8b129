"""A genome: four bit-packed indicators, from which every base set and motif follows."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.events import Motif, can_overlap, parse_motifs
from gpuburst.core.intervals import BitRuns, cut_at, lengths_of
from gpuburst.core.threads import ahead
from gpuburst.core.wording import Remarks, counted
from gpuburst.readers.discovery import Files
from gpuburst.readers.files import find_encoding
from gpuburst.readers.formats import DNA_FORMATS
from gpuburst.readers.options import Reading
from gpuburst.store.base import Indicator, Store, StoreWriter
from gpuburst.store.matches import Matching, Pattern, find_matches
from gpuburst.store.selection import select

BASES = "ACGT"
PLANES = ("strong", "keto", "valid", "masked")  # in the order of the bits in a base's code
MEMBERS = {"strong": frozenset("CG"), "keto": frozenset("GT")}


class Genome(Store):
    kind = "genome"

    @cached_property
    def stretches(self) -> Array:
        name = "selection" if "selection" in self.attributes["arrays"] else "stretches"
        return self.array(name).read().reshape(-1, 2)

    def selected(self, reading: Reading) -> "Genome":
        """The same genome and coordinates, with fewer or shorter stretches."""
        other = copy.copy(self)
        other.stretches, lines = select(self, reading)
        other.stretch_lengths = lengths_of(other.stretches)
        other.notes, other.sources = self.notes + lines, self.sources + reading.bed_paths
        return other

    @cached_property
    def base_counts(self) -> dict[str, int]:
        return dict(zip(BASES, self.array("base_counts").read().tolist(), strict=True))

    def find(self, event: str, **options: Any) -> Indicator:
        matching = Matching(**options)
        motifs = sorted(parse_motifs(event, matching.both_strands), key=len, reverse=True)
        lengths = list(map(len, motifs))
        pattern = Pattern(lengths, partial(self._match, motifs), can_overlap(motifs))
        if lengths != [1] or self.stretch_lengths.sum() < sum(self.base_counts.values()):
            return find_matches(self, event, pattern, matching)
        (bases,) = motifs[0]

        def read_words(first: int, stop: int) -> Array:
            found = pattern.match(first, stop)[0]
            # A gap has the bits of an A.
            return found & self.array("valid").read(first, stop) if "A" in bases else found

        return Indicator(event, sum(self.base_counts[base] for base in bases), read_words)

    def _match(self, motifs: list[Motif], first: int, stop: int) -> Array:
        from gpuburst.kernels import bits, matches  # numba is slow to import

        for name, members in MEMBERS.items():
            if motifs == [(members,)]:
                return self.array(name).read(first, stop)[None]
        end = stop + bits.words_for(len(motifs[0]))
        strong, keto = (self.array(name).read(first, end) for name in MEMBERS)
        rows = np.empty((len(motifs), stop - first), np.uint64)
        for motif, row in zip(motifs, rows, strict=True):
            allowed = np.array([[base in bases for base in BASES] for bases in motif]) * bits.ALL
            matches.match_motif(strong, keto, allowed, row)
        return rows

    def describe(self) -> str:
        gaps = self.length - sum(self.base_counts.values())
        sequences = counted(self.attributes["sequences"], "sequence")
        return f"a genome of {sequences} and {counted(self.length, 'position')}, {gaps:,} in gaps"

    def info(self) -> dict[str, Any]:
        gaps = self.length - sum(self.base_counts.values())
        return super().info() | {"gaps": gaps, "bases": self.base_counts}


class _Packer:
    """Packs bases' codes into the planes, and notes their counts and the runs between gaps."""

    def __init__(self, writer: StoreWriter) -> None:
        # Real DNA does not compress in two bits a base, but its gaps and masks do.
        self.planes = [writer.array(name, np.uint64, name in PLANES[2:]) for name in PLANES]
        self.length = 0
        self.base_counts = np.zeros(4, np.int64)
        self.runs = BitRuns()
        self._held = np.empty(0, np.uint8)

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
        from gpuburst.kernels.fasta import pack_codes  # numba is slow to import

        words = np.empty((len(PLANES), len(codes) // 64), np.uint64)
        pack_codes(codes.view(np.uint64), words, self.base_counts)
        self.runs.append(words[PLANES.index("valid")])
        for plane, packed in zip(self.planes, words, strict=True):
            plane.append(packed)


def _repeated(names: pa.Array, lines: str) -> str | None:
    """A name that occurs twice. Sorting hashes rules that out ten times as fast as a hash table."""
    from gpuburst.kernels.fasta import hash_lines  # numba is slow to import

    hashes = np.empty(len(names), np.uint64)
    hash_lines(np.frombuffer(lines.encode(), np.uint8), hashes)
    hashes.sort()
    if (hashes[1:] != hashes[:-1]).all():
        return None
    ((name, times),) = Counter(names.to_pylist()).most_common(1)
    return str(name) if times > 1 else None


def write_genome(
    writer: StoreWriter,
    files: Files,
    reading: Reading,
    remarks: Remarks,
    report: Callable[[int], None],
) -> None:
    packer = _Packer(writer)
    texts: list[str] = []
    starts: list[Array] = []

    def read_codes() -> Iterator[Array]:
        done = length = 0
        for path, own_format in zip(files.paths, files.formats, strict=True):
            lines = bytearray()
            for block in DNA_FORMATS[own_format](path, lambda more: report(done + more)):  # noqa: B023
                lines += block.names
                starts.append(length + block.starts)
                length += len(block.codes)
                yield block.codes
            texts.append(lines.decode(find_encoding(bytes(lines), path)))
            done += path.stat().st_size

    for _ in ahead(packer.append, read_codes()):
        pass
    packer.close()
    text = "".join(texts)
    names = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values[:-1]
    if repeated := _repeated(names, text):
        raise GpuburstError(
            f"Two records in {', '.join(files.names[:3])} are named {repeated!r}. "
            "A name ends at the header's first space, and must be unique: rename one."
        )
    offsets = np.concatenate([*starts, [packer.length]])
    remarks["Empty records"] += names.filter(np.diff(offsets) == 0).to_pylist()
    writer.write("stretches", cut_at(packer.runs.rows(), offsets).ravel())
    writer.write("base_counts", packer.base_counts)
    writer.finish(
        Genome.kind, names, offsets, reading={"format": files.format}, notes=remarks.lines()
    )
    if reading.is_selective:
        whole = Genome(writer.path, writer.attributes)
        whole.name = files.title
        part = whole.selected(reading)
        writer.write("selection", part.stretches.ravel())
        writer.seal(notes=part.notes)
