"""What update-papers writes into docs/papers.md, from measurements that are made up."""

from dataclasses import replace

import pytest

from measuring import ROOT
from papers_page import with_paper
from ssdtlm.errors import InputError
from ssdtlm.reproduce.causes import Cause
from ssdtlm.reproduce.paper import read_paper

PAGE = (ROOT / "docs/papers.md").read_text(encoding="utf-8")


def row(claim, traces, verdict, standing=None, cause=None):
    return {
        **{"claim": claim.name, "claimed": claim.claimed.text, "costs": "ideal", "traces": traces},
        **{"measured": 0.1, "verdict": verdict, "standing": standing, "cause": cause},
        **{"control_measured": 0.2, "control_verdict": cause and "agrees"},
    }


def study(name):
    """One claim is settled on real traces alone, and the other never disagrees."""
    paper = read_paper(name)
    first, second = (replace(claim, relation="below") for claim in paper.claims[:2])
    cause = Cause("dies", "Too many.", [first.name], settings={"geometry.channels": 1})
    claims = [
        row(first, "real", "disagrees", "removed by a control", "dies"),
        row(first, "synthetic", "disagrees", "unexplained"),
        row(second, "real", "agrees"),
        row(second, "synthetic", "same direction"),
    ]
    paper = replace(paper, claims=[first, second], causes=[cause])
    printed = [{"table": "Table 5", "column": "Erases", "paper": 200, "ours": 190}]
    return paper, [first.name], {"claims": claims, "defaults": [], "printed": printed}


def test_a_claim_counts_once_with_its_worse_outcome_and_the_total_follows():
    text = PAGE
    for name in ("vpi-ftl", "across-ftl", "s-ftl", "parallel-dftl", "dftl"):
        text = with_paper(text, *study(name))
    assert "| [DFTL](#dftl) | 2 | 0 | 1 | 1 | 1 | 1 | 0 | 0 | 0 | 1 |\n| [Parallel-DFTL]" in text
    assert "| All | 10 | 0 | 5 | 5 | 5 | 5 | 0 | 0 | 0 | 5 |" in text
    settled, _, rest = text.partition("<!-- causes dftl -->")[2].partition("**Unexplained.**")
    assert "**Table 5**, ours against the paper's: Erases -5%." in settled
    assert "**Dies.** Too many. Control: `geometry.channels=1`." in settled
    assert "ours 10.0% real (control: 20.0%)." in settled
    assert rest.partition("<!-- end")[0].endswith("ours 10.0% synthetic.\n")
    assert with_paper(text, *study("s-ftl")) == text


def test_measurements_of_another_study_are_refused():
    paper, headlines, record = study("dftl")
    for changed in (replace(paper, causes=[]), replace(paper, claims=paper.claims[:1])):
        with pytest.raises(InputError, match="changed since it was measured"):
            with_paper(PAGE, changed, headlines, record)
