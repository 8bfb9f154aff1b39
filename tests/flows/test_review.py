"""Review sheets are exported, filled in, imported, and applied by the next build."""

import csv
import json
import uuid

import openpyxl
import pytest
from scipy.stats import binomtest

from flows import review
from storage.datasets import read_pairs
from storage.tables import read_table
from tests.flows.steps import run_build_steps
from tests.lexicons import make_topic_rows, write_csv
from wsd_core.errors import GlossflowError, InputError

ROWS = [
    ("bank", "a lender", "the bank was closed"),
    ("bank", "a row of things", ""),
    ("bank", "the side of a river", "=a bank by the  [[12345]] bank"),
    ("bat", "<r>a club", "a bat for a bat"),
    ("run", "to move fast", "he sprinted home"),
    ("true", "+correct", "a true truth, true"),
]


@pytest.fixture
def build_lexicon(tmp_path):
    def build_rows(
        rows=ROWS, name="own.csv", language="en", header=("lemma", "gloss", "context"), workspace=None, overrides=()
    ):
        lexicon = write_csv(tmp_path / name, rows, header)
        return run_build_steps(lexicon, workspace or tmp_path / "w", f"language={language}", *overrides)

    return build_rows


def fill_sheet(path, get_answers=lambda row: {}):
    """Update each row of the sheet at `path` with `get_answers(row)`, and return the rows."""
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [row | get_answers(row) for row in csv.DictReader(file)]
        write_csv(path, [row.values() for row in reversed(rows)], rows[0].keys())
        return rows
    workbook = openpyxl.load_workbook(path)
    header, *lines = workbook.active.rows
    rows = []
    for line in lines:
        cells = {name.value: cell for name, cell in zip(header, line, strict=True)}
        for name, value in get_answers({name: cell.value for name, cell in cells.items()}).items():
            cells[name].value = value
        for cell in line:
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
        rows.append({name: cell.value for name, cell in cells.items()})
    workbook.save(path)
    return rows


def get_reviewed_targets(dataset):
    pairs = read_pairs(dataset).query("label and methods == 'review'")
    return {
        pair.lemma: (pair.target_start, pair.context[pair.target_start : pair.target_end])
        for pair in pairs.itertuples()
    }


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_decisions_survive_reordering_and_expire_when_their_entry_is_edited(build_lexicon, tmp_path, name):
    sheet, workspace = tmp_path / name, tmp_path / "w"
    first = build_lexicon()
    assert review.export_sheet(first.folder, sheet, workspace=workspace) == 4
    answers = {"bank": {"correction": "Bank#2"}, "bat": {"decision": " Accept"}, "run": {"decision": "reject"}}
    rows = fill_sheet(sheet, lambda row: answers.get(row["lemma"], {}))
    assert (rows[0]["lemma"], rows[-1]["lemma"]) == ("bank", "run")
    assert review.import_sheet(sheet, workspace=workspace) == review.ImportSummary(accepted=2, rejected=1, blank=1)
    assert review.export_sheet(first.folder, tmp_path / "rest.csv", workspace=workspace) == 1

    moved = build_lexicon(ROWS[::-1], "renamed.csv")
    assert get_reviewed_targets(moved) == {"bank": (25, "bank"), "bat": (2, "bat")}
    assert moved.manifest.details["rejects"] == {"rejected_in_review": 1, "several_targets": 1}

    edited = build_lexicon([*ROWS[:3], ("bat", "a flying mammal", ROWS[3][2]), *ROWS[4:]])
    assert list(get_reviewed_targets(edited)) == ["bank"]
    review.export_sheet(edited.folder, tmp_path / "again.csv", workspace=workspace)
    assert {row["lemma"] for row in fill_sheet(tmp_path / "again.csv")} == {"bat", "true"}


def test_a_later_import_overrides_an_earlier_one_in_a_remote_workspace(build_lexicon, tmp_path):
    workspace, sheet = f"memory://{uuid.uuid4().hex}", tmp_path / "sheet.csv"
    review.export_sheet(build_lexicon(workspace=workspace).folder, sheet, workspace=workspace)
    for context, start in (("a [[bat]] for a bat", 2), ("a bat for a b[[at]]", 12)):
        fill_sheet(
            sheet, lambda row, moved=context: {"decision": "yes", "context": moved} if row["lemma"] == "bat" else {}
        )
        review.import_sheet(sheet, workspace=workspace)
        assert get_reviewed_targets(build_lexicon(workspace=workspace)) == {"bat": (start, "bat")}


def test_no_cell_is_a_formula(build_lexicon, tmp_path):
    for name in ("sheet.xlsx", "sheet.csv"):
        review.export_sheet(build_lexicon().folder, tmp_path / name)
    sheet = openpyxl.load_workbook(tmp_path / "sheet.xlsx").active
    assert {cell.data_type for row in sheet.rows for cell in row} == {"s"}
    assert {"=a [[bank]] by the  [[12345]] bank", "<r>a club"} <= {cell.value for row in sheet.rows for cell in row}
    assert not sheet.sheet_view.rightToLeft
    assert not [
        cell for row in fill_sheet(tmp_path / "sheet.csv") for cell in row.values() if cell.startswith(tuple("=+-@"))
    ]


def test_an_arabic_sheet_runs_right_to_left_and_takes_a_correction_without_diacritics(build_lexicon, tmp_path):
    rows, sheet = [("عين", "نبع", "عين جارية"), ("سبك", "أحسن", "قِصَّةٌ مَسْبُوكَةٌ")], tmp_path / "sheet.xlsx"
    review.export_sheet(build_lexicon(rows, language="ar").folder, sheet)
    assert openpyxl.load_workbook(sheet).active.sheet_view.rightToLeft
    fill_sheet(sheet, lambda row: {"decision": "نعم", "correction": "مسبوكة"})
    review.import_sheet(sheet, workspace=tmp_path / "w")
    assert get_reviewed_targets(build_lexicon(rows, language="ar")) == {"سبك": (4, "مسبوكة")}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"decision": "maybe"}, "'maybe' under decision"),
        ({"correction": "bat"}, "2 times. Say which, as in bat#1 or bat#2"),
        ({"correction": "bat#3"}, "2 times"),
        ({"correction": "club"}, "not in the context"),
        ({"decision": "reject", "correction": "bat#1"}, "Clear one"),
        ({"decision": "accept", "gloss": "a stick"}, "not as it was exported"),
        ({"decision": "accept", "context": "a bat for a bat"}, "no word is marked"),
        ({"decision": "accept", "id": "7"}, "did not write"),
        ({"context": "a bat for a [[bat]]"}, "If you moved the marks, write accept"),
    ],
)
def test_an_invalid_row_is_reported_and_nothing_is_stored(build_lexicon, tmp_path, answer, message):
    review.export_sheet(build_lexicon().folder, tmp_path / "sheet.csv")
    fill_sheet(tmp_path / "sheet.csv", lambda row: answer if row["lemma"] == "bat" else {"decision": "reject"})
    with pytest.raises(InputError, match=rf"sheet.csv, row \d.*{message}"):
        review.import_sheet(tmp_path / "sheet.csv", workspace=tmp_path / "w")
    assert not (tmp_path / "w/reviews").exists()


def test_a_text_under_two_senses_waits_for_both_decisions_and_may_have_two_targets(build_lexicon, tmp_path):
    rows = [("light", gloss, "light met light") for gloss in ("rays", "a lamp")] + [("bank", "a lender", "a bank")]
    sheet = tmp_path / "sheet.csv"
    review.export_sheet(build_lexicon(rows).folder, sheet)

    def import_and_rebuild(answers):
        fill_sheet(sheet, lambda row: answers.get(row["gloss"], {}))
        review.import_sheet(sheet, workspace=tmp_path / "w")
        pairs = read_pairs(build_lexicon(rows, overrides=["pair.negatives=all"])).query("lemma == 'light'")
        return sorted(pairs[["target_start", "gloss", "label"]].to_numpy().tolist())

    assert import_and_rebuild({"rays": {"decision": "accept"}}) == []
    expected = [[0, "a lamp", False], [0, "rays", True], [10, "a lamp", True], [10, "rays", False]]
    assert import_and_rebuild({"a lamp": {"correction": "light#2"}}) == expected


def test_a_decision_survives_changes_to_other_rows_and_a_renamed_file(build_lexicon, tmp_path):
    rows = [
        ("cat", "a pet", "The cat saw a cat.", ""),
        ("cat", "a pet", "the cat saw a cat", ""),
        ("ox", "a bull", "an ox", ""),
    ]
    header, sheet = ("lemma", "gloss", "context", "pos"), tmp_path / "sheet.csv"
    review.export_sheet(build_lexicon(rows, header=header).folder, sheet)
    fill_sheet(sheet, lambda row: {"correction": "cat#2"})
    review.import_sheet(sheet, workspace=tmp_path / "w")
    [decisions_file] = (tmp_path / "w/reviews").iterdir()
    decisions_file.rename(decisions_file.with_name("backup.parquet"))
    assert get_reviewed_targets(build_lexicon([*rows[::-1], ("cat", "a lion", "a big cat", "n")], header=header)) == {
        "cat": (14, "cat")
    }


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda row: {"check": "wrong"} if row["label"] == "true" else {}, "would bias the rate"),
        (lambda row: {"check": "right", "label": "true"}, "changed context or label(?s:.*)And 10 more rows"),
    ],
)
def test_a_sample_that_would_mislead_is_refused(build_lexicon, tmp_path, answer, message):
    review.export_sheet(build_lexicon(make_topic_rows()).folder, tmp_path / "sample.xlsx", sample=30)
    fill_sheet(tmp_path / "sample.xlsx", answer)
    with pytest.raises(InputError, match=message):
        review.import_sheet(tmp_path / "sample.xlsx")


def test_sheets_are_never_overwritten_and_damaged_decisions_fail_the_build(build_lexicon, tmp_path):
    sheet = tmp_path / "sheet.csv"
    review.export_sheet(build_lexicon().folder, sheet, limit=1)
    fill_sheet(sheet, lambda row: {"decision": "reject"})
    with pytest.raises(InputError, match="never overwritten"):
        review.export_sheet(build_lexicon().folder, sheet)
    review.import_sheet(sheet, workspace=tmp_path / "w")
    assert "rejected_in_review" in set(read_table(build_lexicon(), "rejects")["reason"])
    with pytest.raises(InputError, match="it is a file"):
        review.import_sheet(sheet, workspace=sheet)
    [decisions_file] = (tmp_path / "w/reviews").iterdir()
    decisions_file.write_bytes(decisions_file.read_bytes()[:-20])
    with pytest.raises(GlossflowError, match="are damaged"):
        build_lexicon()


def test_a_sample_gives_the_error_rate_with_its_interval(build_lexicon, tmp_path, run_command):
    dataset, sheet = build_lexicon(make_topic_rows()), tmp_path / "sample.xlsx"
    assert run_command("review", "export", dataset.folder, sheet, "--sample", 90).returncode == 0
    checks = iter(["wrong"] * 3 + ["Right"] * 57 + [""] * 30)
    rows = fill_sheet(sheet, lambda row: {"check": next(checks)})
    labels = read_pairs(dataset).set_index("pair_id")["label"]
    assert [row["label"] for row in rows] == [str(labels[row["id"].split("-")[1]]).lower() for row in rows]
    summary = json.loads(run_command("review", "import", sheet, "--json", cwd=tmp_path).stdout)
    rates, interval = summary["error_rates"], binomtest(3, 60).proportion_ci(method="wilson")
    assert rates["all"] == pytest.approx(
        {"rate": 0.05, "wrong": 3, "checked": 60, "low": interval[0], "high": interval[1]}
    )
    assert (rates["true"]["checked"], rates["false"]["checked"], summary["blank"]) == (20, 40, 30)
