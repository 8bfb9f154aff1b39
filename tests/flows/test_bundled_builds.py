"""The two real lexicons, built by the command and checked independently of the audit."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from storage.datasets import read_pairs
from storage.tables import read_table
from tests.flows.steps import run_build_steps

SPLITS = ("train", "dev", "test")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("builds")


@pytest.fixture(scope="module", params=["arabic", "wordnet"])
def build_summary(request, run_command, module_server, workspace):
    """The JSON that `glossflow build` prints for a bundled recipe."""
    variables = {}
    if request.param == "wordnet":
        variables["NLTK_DATA"] = str(request.getfixturevalue("real_data") / "nltk_data")
    process = run_command("build", request.param, "--json", "--workspace", workspace, **variables)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


@pytest.fixture(scope="module")
def pairs(build_summary):
    return pd.concat(
        pd.read_parquet(f"{build_summary['dataset']}/{name}.parquet").assign(split=name) for name in SPLITS
    )


def test_the_pair_count_is_at_least_the_documented_one(pairs):
    assert len(pairs) >= {"arramooz": 50_000, "wordnet": 167_000}[pairs["source"].iloc[0]]


def test_the_hash_seed_changes_no_byte(tmp_path):
    recipes, environment = ["arabic"], dict(os.environ)
    if data_directory := os.environ.get("GLOSSFLOW_TEST_DATA"):
        recipes.append("wordnet")
        environment["NLTK_DATA"] = f"{data_directory}/nltk_data"

    def build_samples(seed):
        command = [sys.executable, "-m", "tests.flows.sample_build", tmp_path / seed, *recipes]
        variables = environment | {"PYTHONHASHSEED": seed}
        directories = subprocess.check_output(command, cwd=Path(__file__).parents[2], env=variables, text=True)
        return [
            {file.name: file.read_bytes() for file in Path(directory).glob("*.parquet")}
            for directory in directories.splitlines()
        ]

    first, second = build_samples("1"), build_samples("2")
    assert list(map(len, first)) == [5] * len(recipes)
    assert all(len(pd.read_parquet(file)) > 1_000 for file in tmp_path.glob("1/steps/pair/*/*/train.parquet"))
    assert first == second


def test_nothing_leaks_or_contradicts(pairs):
    assert pairs.groupby("context")["split"].nunique().max() == 1
    assert pairs.groupby("lemma")["split"].nunique().max() == 1
    assert pairs.groupby(["context", "gloss"])["label"].nunique().max() == 1
    assert not any(row.context.lower() in row.gloss.lower() for row in pairs.query("label").itertuples())


def test_spans_are_whole_words(pairs):
    for text, start, end in set(zip(pairs["context"], pairs["target_start"], pairs["target_end"], strict=True)):
        padded = f" {text} "
        assert text[start].isalnum(), text
        assert text[end - 1].isalnum(), text
        assert not padded[start].isalnum(), text
        assert not padded[end + 1].isalnum(), text


def test_every_entry_is_kept_or_rejected(build_summary, pairs):
    counts, rejects = build_summary["counts"], pd.read_parquet(f"{build_summary['dataset']}/rejects.parquet")
    assert counts["entries"] == counts["kept"] + len(rejects)
    assert counts["kept"] == pairs["label"].sum() + counts["without_example"]
    assert (rejects["reason"] != "").all()


def test_stored_text_has_no_diacritics_or_dictionary_debris(pairs):
    for column in ("lemma", "context", "gloss"):
        assert not pairs[column].str.contains("[\u064b-\u0652\u0640]|\\(قرآن\\)|\\(مص\\.|^[:،]").any()


def test_arramooz_and_el_razzaz_build_together_without_debris(workspace, tmp_path, real_data):
    file = real_data / "el-razzaz/new_df_pairs.parquet"
    recipe = f'[[source]]\nformat = "arramooz"\n[[source]]\nname = "el-razzaz"\npath = {json.dumps(str(file))}'
    (tmp_path / "both.toml").write_text(recipe)
    dataset = run_build_steps(tmp_path / "both.toml", workspace)
    pairs, rejects = read_pairs(dataset), read_table(dataset, "rejects")
    assert len(pairs) >= 100_000
    assert pairs.groupby("lemma")["source"].nunique().max() == 1
    razzaz_pairs = pairs[pairs["source"] == "el-razzaz"]
    assert razzaz_pairs["label"].sum() + (rejects["source"] == "el-razzaz").sum() == len(pd.read_parquet(file))
    debris = re.compile(r":-|[{}]|، -|^[:،-]|[:،-]$|^مصدر \S+\.$")
    assert [text for text in {*razzaz_pairs["gloss"], *razzaz_pairs["context"]} if debris.search(text)] == []
    assert not any(character.isdigit() for character in "".join(razzaz_pairs["lemma"]))
    assert (razzaz_pairs["gloss"].str.split().str[0] == razzaz_pairs["lemma"]).mean() < 0.01
