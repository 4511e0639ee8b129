"""What the columns of the tables mean, in plain words."""

MEANINGS = {
    # Words
    "count": "How often the word occurs.",
    "per_million": "Occurrences in a million tokens.",
    "mean_per_million": "The mean rate, in which each text or unit weighs the same.",
    "texts": "How many texts hold the word, or units if there are any.",
    "log_ratio": "log₂ of A's rate over B's: 1 is twice as frequent in A, and −1 in B.",
    "log_ratio_low": "The lower end of its 95% interval, for significant or named words.",
    "log_ratio_high": "The upper end of that interval. It is open where a group lacks the word.",
    "dp": "Deviation of proportions: near 0 if spread evenly over the texts, near 1 if not.",
    "dp_norm": "Dispersion: 0 if spread evenly over the texts, 1 if as unevenly as can be.",
    "juilland_d": "Juilland's D: 1 if spread evenly over the texts, 0 if all in one.",
    "favours": "The group that uses the word more, by the test's own measure.",
    "p": "The chance of a difference at least this large if the groups did not differ.",
    "p_adjusted": "p, corrected for the number of words tested.",
    "significant": "Whether p_adjusted is at most alpha.",
    "resamples": "How many random draws lie behind p.",
    "z": "How clear the difference is, in standard errors. It is positive for A.",
    "statistic": "The test's own measure; for a test that resamples, the difference per million.",
    "beta": "The Weibull shape of the word's gaps: 1 is random, and lower is burstier.",
    "scale": "The Weibull scale of the gaps, in tokens.",
    "threshold_binomial": "The smallest surprising count, if tokens were independent.",
    "threshold_weibull": "The smallest surprising count, given the word's burstiness.",
    "threshold_stretches": "The smallest surprising count, by the corpus's own stretches.",
    "length": "The text's length in tokens.",
    "position": "The number of tokens before it in its text.",
    # Regions and window lengths
    "start": "The region's first position, counted from 0.",
    "end": "The first position after the region.",
    "window": "The window's length, in positions.",
    "direction": "Whether the event is surprisingly frequent (high) or rare (low).",
    "peak_start": "Where the region's most extreme window starts.",
    "peak_count": "The events in that window.",
    "expected": "The events that a window holds on average.",
    "log10_p": "log₁₀ of that window's p-value: −3 is 0.001.",
    "covers_from": "The shortest length that this one stands for.",
    "covers_to": "The longest length that this one stands for.",
    "loss": "How far all lengths lie from their nearest chosen one. Lower is better.",
    "baseline_window": "The length that data with no structure would give.",
    "covers": "How many lengths this one stands for.",
    "share_used": "The share of positions at which the longest window fits.",
    "cluster": "Inputs with the same number have similar scale profiles.",
    # Calibration
    "null": "How the data was made so that nothing differs.",
    "rejected": "The share of words whose p-values are not uniform.",
    "anticonservative": "The share of words whose p-values are too small.",
    "false_positive_05": "The share of p-values up to 0.05. A valid test keeps to 0.05.",
    "false_positive_01": "The same at 0.01.",
    "false_positive_001": "The same at 0.001.",
    "any_found": "The share of placebos with a significant word. A valid test keeps to alpha.",
    "median_found": "How many significant words the median placebo has.",
}


def meaning(column: str) -> str:
    """Empty for a column whose name says it all."""
    if column in MEANINGS:
        return MEANINGS[column]
    stem, _, group = column.rpartition("_")
    if stem in MEANINGS and group in ("a", "b"):
        return f"{MEANINGS[stem][:-1]}, for group {group.upper()}."
    if stem in MEANINGS and group == "se":
        return f"The standard error of {stem}."
    if column.startswith("loss_k"):
        return f"The loss with only {column.removeprefix('loss_k')} of the lengths."
    for stem in ("p_adjusted", "p", "statistic"):
        if column.startswith(f"{stem}_"):
            return f"As {stem}, by the test {column.removeprefix(f'{stem}_')}."
    return ""
