"""The main job on real data: what tokens and texts claim, what holds, and a real difference."""

from dataclasses import dataclass
from functools import partial
from importlib import resources
from typing import Any

import pandas as pd

from gpuburst.analyses.compare.verb import Comparison, compare
from gpuburst.store.opening import open_store

PARTIES = ["Democratic", "Republican"]
CENTURIES = ["1801..1900", "1901..2000"]
SHOWN = 6
REPORT = """\
State of the Union addresses, from the American Presidency Project (Peters and Woolley).

Which words set the parties apart? Of {words:,} words, at a false discovery rate of 0.05:
  {by_token:5,}  differ if every token is independent (log-likelihood ratio)
  {by_address:5,}  differ if every address is independent
  {by_president:5,}  differ once each president counts as one, as gpuburst chooses by default

A president gives many addresses, and repeats himself. The strongest claims of the addresses:
{claims}

Taking all words together, the test for any difference between the parties gives p = {parties:.2g}.

Which words set the 19th century (A) apart from the 20th (B)? The same default finds {changed:,},
and overall p = {centuries:.2g}. The clearest on each side:
{real}

Now try your own texts:  gpuburst compare FOLDER --metadata TABLE --by COLUMN"""


@dataclass(frozen=True, repr=False)
class Demo:
    """Three comparisons of the addresses.

    Attributes:
        addresses: The parties, with each address as a unit, beside a test of tokens.
        parties: The parties, by default.
        comparison: The centuries, by default.
    """

    addresses: Comparison
    parties: Comparison
    comparison: Comparison

    def __repr__(self) -> str:
        addresses, parties, centuries = (each.table for each in vars(self).values())
        claims = addresses.head(SHOWN).rename(columns={"p": "p_addresses"})
        claims["p_presidents"] = claims["word"].map(parties.set_index("word")["p"])
        real = centuries[centuries["significant"]].groupby("favours").head(SHOWN)
        return REPORT.format(
            words=len(addresses),
            by_token=(addresses["p_adjusted_llr"] <= 0.05).sum(),
            by_address=addresses["significant"].sum(),
            by_president=parties["significant"].sum(),
            claims=_rows(claims, "p_llr", "p_addresses", "p_presidents"),
            parties=self.parties.settings["overall_p"],
            changed=centuries["significant"].sum(),
            centuries=self.comparison.settings["overall_p"],
            real=_rows(real.sort_values("favours", kind="stable"), "log_ratio", "z", "p_adjusted"),
        )


def _rows(table: pd.DataFrame, *further: str) -> str:
    columns = ["word", "count_a", "count_b", "favours", *further]
    return table[columns].to_string(index=False, float_format="{:.2g}".format)


def demo(**options: Any) -> Demo:
    """Compare State of the Union addresses by party and by century. `options` go to `compare`."""
    data = resources.files("sotu") / "data"
    speeches = open_store(
        str(data / "speeches"), metadata=str(data / "metadata.csv"), where="is_sotu=True"
    )
    run, parties = partial(compare, speeches), {"by": "party", "groups": PARTIES}
    folder = options.pop("checkpoint", None)
    questions: list[dict[str, Any]] = [
        parties | {"unit": "none", "test": ["permutation", "llr"]},
        parties,
        {"by": "year", "groups": CENTURIES},
    ]
    return Demo(
        *(
            run(**options | question, checkpoint=folder and f"{folder}/{number}")
            for number, question in enumerate(questions)
        )
    )
