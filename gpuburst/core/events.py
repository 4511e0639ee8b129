"""What a user may type as an event in DNA."""

from gpuburst.core.errors import GpuburstError

IUPAC = {
    "A": "A", "C": "C", "G": "G", "T": "T", "U": "T",
    "R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC",
    "B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG", "N": "ACGT",
}  # fmt: skip


def parse_bases(event: str) -> frozenset[str]:
    """The set of bases in `G+C`, `A` or an IUPAC code such as `R`."""
    codes = [code.strip() for code in event.upper().split("+")]
    if codes == ["GC"]:
        raise GpuburstError(
            f"The event {event!r} is ambiguous. Write G+C for either base, "
            "or GpC for the dinucleotide."
        )
    if not all(code in IUPAC for code in codes):
        raise GpuburstError(
            f"The event {event!r} is not a base or a set of bases. Write one such as A or G+C; "
            "motifs cannot be scanned yet."
        )
    return frozenset("".join(IUPAC[code] for code in codes))
