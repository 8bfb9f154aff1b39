"""`show`, `diff`, `export` and `align`, as commands."""

import json

import pandas as pd
import pytest

from flows import datasets
from storage.datasets import read_pairs
from tests.flows.steps import run_build_steps
from tests.lexicons import write_csv
from wsd_core.errors import InputError

ROWS = [
    ("bank", "a lender", "=the bank was closed"),
    ("bank", "@a shore", "the muddy bank"),
    ("null", "zero", "a null result"),
    ("bat", "a club \x1b[2J[red]", "nothing here"),
]


@pytest.fixture
def build_lexicon(tmp_path):
    def build_rows(rows=ROWS, *overrides):
        defaults = ["language=en", "split.dev=0", "split.test=0", "source.licence=CC <b>BY</b>"]
        return run_build_steps(write_csv(tmp_path / "own.csv", rows), tmp_path / "w", *defaults, *overrides)

    return build_rows


def test_show_prints_counts_rejects_and_escaped_samples(build_lexicon, run_command):
    directory = build_lexicon().folder
    output = run_command("show", directory).stdout
    for expected in ("CC <b>BY</b>", "True pairs", "1 target_not_found: own, row 5", "the muddy [[bank]]", "[red]"):
        assert expected in output
    assert "\x1b" not in output
    assert json.loads(run_command("show", directory, "--json").stdout)["rejects"] == {"target_not_found": 1}


def test_diff_classifies_each_changed_pair(build_lexicon, run_command):
    old = build_lexicon()
    new = build_lexicon(
        [(*ROWS[0][:2], ROWS[1][2]), (*ROWS[1][:2], "The sandy bank"), ("null", "Zero.", "a null result")]
    )
    changes = json.loads(run_command("diff", old.folder, new.folder, "--json").stdout)
    assert changes["counts"] == {"added": 2, "dropped": 2, "relabelled": 2, "moved": 0, "edited": 1}
    assert {(pair["gloss"], pair["label"]) for pair in changes["relabelled"]} == {
        ("a lender", True),
        ("@a shore", False),
    }
    assert "the muddy [[bank]] | a lender | now true" in run_command("diff", old.folder, new.folder).stdout
    assert datasets.diff(old.folder, old.folder).empty
    moved = datasets.diff(old.folder, build_lexicon(ROWS, "split.test=0.999").folder)
    assert moved[["change", "split_before", "split"]].to_numpy().tolist() == [["moved", "train", "test"]] * 5


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.jsonl"])
def test_export_to_one_file_keeps_spans_and_has_a_card(build_lexicon, run_command, tmp_path, name):
    dataset, file = build_lexicon(), tmp_path / "out" / name
    assert run_command("export", dataset.folder, file).returncode == 0
    is_csv = name.endswith("csv")
    rows = pd.read_csv(file, keep_default_na=False) if is_csv else pd.read_json(file, lines=True)
    columns = ["pair_id", "lemma", "label", "split"]
    assert rows[columns].to_numpy().tolist() == read_pairs(dataset)[columns].to_numpy().tolist()
    assert [row.context[row.target_start : row.target_end] for row in rows.itertuples()] == rows["lemma"].tolist()
    assert (rows["context"] + rows["gloss"]).str.startswith("=").any() != is_csv
    assert "CC &lt;b&gt;BY&lt;/b&gt;" in file.with_name(f"{name}.md").read_text()
    with pytest.raises(InputError, match="never overwritten"):
        datasets.export(dataset.folder, file)


def test_an_exported_directory_opens_with_load_dataset(recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    from datasets import load_dataset

    for name, overrides in {"all": [], "no-dev": ["split.dev=0"]}.items():
        dataset = run_build_steps(recipe, tmp_path / "w", *overrides)
        counts = dataset.manifest.counts
        datasets.export(dataset.folder, tmp_path / name)
        loaded = load_dataset(str(tmp_path / name), cache_dir=tmp_path / "cache")
        sizes = {"train": counts["train"], "validation": counts["dev"], "test": counts["test"]}
        assert loaded.num_rows == {split: size for split, size in sizes.items() if size}
        assert "licence: CC0" in (tmp_path / name / "README.md").read_text()


@pytest.mark.parametrize("name", ["uses.csv", "uses.jsonl"])
def test_align_prints_a_line_for_each_row_with_offsets_into_the_original_text(run_subprocess, tmp_path, name):
    rows = [
        ("قَلَم", "  \u200fﻻ يكتب\u2028إلا بِقَلَمِهِ", "NOUN"),
        ("عين", "", ""),
        ("", "بلا مدخل", ""),
        ("عين", "عين بعين", ""),
    ]
    table, file = pd.DataFrame(rows, columns=["lemma", "context", "pos"]), tmp_path / name
    file.write_text(table.to_csv(index=False) if name.endswith("csv") else table.to_json(orient="records", lines=True))
    process = run_subprocess(
        "align", file, "--language", "ar", cwd=tmp_path, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    )
    lines = [json.loads(line) for line in process.stdout.splitlines()]
    assert [(line["accepted"], line["target_start"]) for line in lines] == [
        (True, 14),
        (False, None),
        (False, None),
        (False, 0),
    ]
    assert rows[0][1][14 : lines[0]["target_end"]] == lines[0]["target"] == "بِقَلَمِهِ"
    assert "lemmatisation" in lines[0]["methods"]
    assert lines[0]["confidence"] > lines[3]["confidence"] > lines[1]["confidence"]
    assert (process.stderr, [path.name for path in tmp_path.iterdir()]) == ("", [name])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("align own.csv --language en --method guess", "Choose from: combined, vote"),
        ("align own.csv --language en --column lemma", "column=NAME"),
        ("align own.csv --language en --column lema=x", "Unknown column 'lema'"),
        ("align own.csv --language ar --lemmatiser camel --database x.db", "x.db, is not there"),
        ("show own.csv", "not a dataset"),
        ("review import own.csv", "Use a sheet from `review export`"),
    ],
)
def test_invalid_input_prints_one_error_line(run_command, tmp_path, arguments, message):
    write_csv(tmp_path / "own.csv", ROWS)
    process = run_command(*arguments.split(), cwd=tmp_path)
    assert (process.returncode, process.stdout, len(process.stderr.splitlines())) == (2, "", 1)
    assert message in process.stderr
