"""What a user may type as an event in DNA."""

import re
from collections.abc import Collection
from typing import TypeAlias

from gpuburst.core.errors import GpuburstError

IUPAC = {
    "A": "A", "C": "C", "G": "G", "T": "T", "U": "T",
    "R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC",
    "B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG", "N": "ACGT",
}  # fmt: skip
COMPLEMENT = dict(zip("ACGT", "TGCA", strict=True))
AMBIGUOUS = ("GC", "AT")  # "GC content" is a set of bases, and GC a motif
MOTIF = re.compile("{0}(P?{0})*".format(f"[{''.join(IUPAC)}]"))

Motif: TypeAlias = tuple[frozenset[str], ...]  # the bases that may stand at each place


class AbsentEventError(GpuburstError):
    """The event is well formed, but this input does not hold it."""


def parse_motifs(event: str, both_strands: bool = False) -> set[Motif]:
    """The alternatives in `G+C`, `CpG` or `TATAWAW+CCAAT`. All single bases make one motif."""
    parts = [part.strip() for part in event.upper().split("+")]
    if len(parts) == 1 and parts[0] in AMBIGUOUS:
        first, second = parts[0][0], parts[0][1]
        raise GpuburstError(
            f"The event {event!r} is ambiguous. Write {first}+{second} for either base, "
            f"or {first}p{second} for the dinucleotide."
        )
    if not all(map(MOTIF.fullmatch, parts)):
        raise GpuburstError(
            f"The event {event!r} is not a base, a set of bases or a motif. "
            "Write one such as A, G+C, CpG or TATAWAW, in IUPAC codes."
        )
    motifs = {tuple(frozenset(IUPAC[code]) for code in part.replace("P", "")) for part in parts}
    if both_strands:
        motifs |= {
            tuple(frozenset(COMPLEMENT[base] for base in bases) for bases in reversed(motif))
            for motif in motifs
        }
    bases = frozenset(base for motif in motifs if len(motif) == 1 for base in motif[0])
    return {motif if len(motif) > 1 else (bases,) for motif in motifs}


def can_overlap(motifs: Collection[Motif]) -> bool:
    """Whether one match can start inside another."""
    return any(
        all(map(frozenset.intersection, first[shift:], second))
        for first in motifs
        for second in motifs
        for shift in range(1, len(first))
    )
