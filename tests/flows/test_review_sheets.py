"""Review sheets without a build: written from a table of rejects, filled in and imported."""

import openpyxl
import pandas as pd
import pytest

from flows import review
from storage.decisions import load_decisions
from storage.workspace import Workspace
from wsd_core.errors import InputError
from wsd_core.review import doubtful_targets
from wsd_core.review.decisions import Decision, compute_entry_key
from wsd_core.review.forms import create_row_id
from wsd_core.sheets.writing import MarkedText, write_form


def write_sheet(path, contexts, decision="", gloss="a lender"):
    ids = [create_row_id("en", compute_entry_key("bank", gloss, "".join(context)), context) for context in contexts]
    rows = pd.DataFrame({"lemma": "bank", "gloss": gloss, "decision": decision, "correction": "", "id": ids})
    write_form(path, rows.assign(context=pd.Series(contexts, dtype=object)), doubtful_targets.FORM, right_to_left=False)
    return path


@pytest.mark.parametrize("text", ["\v", "\r\n", "\x1b[31m", "\x00", "\x0c", "_x000B_", "\uffff", "â€™"], ids=ascii)
@pytest.mark.parametrize("prefix", ["", "<r>"])
@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_any_character_survives_the_round_trip(tmp_path, text, prefix, suffix):
    context, gloss = MarkedText(f"{prefix}The ", "bank", f" by the{text}bank</r>"), f"{prefix}a{text}lender</r>"
    review.import_sheet(write_sheet(tmp_path / f"a{suffix}", [context], "accept", gloss), workspace=tmp_path / "w")
    expected = Decision.from_span("".join(context), len(context.before), len(context.before) + 4)
    assert list(load_decisions(Workspace(tmp_path / "w"), "en").values()) == [expected]


@pytest.mark.parametrize("filler", ["x", "😀"])
def test_a_cell_past_the_xlsx_limit_is_refused_and_csv_accepts_it(tmp_path, filler):
    filler_count = (32_767 - len("[[bank]] ")) // (len(filler.encode("utf-16-le")) // 2)
    at_limit = MarkedText("", "bank", " " + filler * filler_count)
    assert openpyxl.load_workbook(write_sheet(tmp_path / "a.xlsx", [at_limit])).active["F2"].value == str(at_limit)
    too_long = [at_limit._replace(after=at_limit.after + "x")]
    with pytest.raises(InputError, match=r"The context of row 2 has 32,768 characters.*\.csv"):
        write_sheet(tmp_path / "b.xlsx", too_long)
    assert (
        review.import_sheet(write_sheet(tmp_path / "b.csv", too_long, "accept"), workspace=tmp_path / "w").accepted == 1
    )


def test_an_import_counts_the_earlier_decisions_that_it_changes(tmp_path, run_command):
    def import_contexts(contexts, decision):
        sheet = write_sheet(tmp_path / "sheet.csv", contexts, decision)
        return run_command("review", "import", sheet, "--workspace", tmp_path / "w").stdout

    first, second = MarkedText("a ", "bank", " by a bank"), MarkedText("the ", "bank", " of a bank")
    assert "changes" not in import_contexts([first, second], "accept")
    assert "changes" not in import_contexts([first, second], "accept")
    assert "changes 1 earlier decision." in import_contexts([MarkedText("a bank by a ", "bank", "")], "accept")
    assert "changes 2 earlier decisions." in import_contexts([first, second, MarkedText("", "bank", " new")], "reject")
