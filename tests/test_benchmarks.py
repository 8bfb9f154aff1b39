"""The benchmarks run and report each run's status. No test asserts a duration."""

import ast
import inspect
import pkgutil
from contextlib import ExitStack
from unittest.mock import create_autospec

import pandas as pd
import pytest

from benchmarks import features, paper_baseline
from benchmarks.__main__ import main
from benchmarks.inputs import InputFactory
from benchmarks.processes import Job, ProcessRunner
from tests.lexicons import make_topic_rows, write_csv


def test_feature_is_timed_against_its_baseline(capsys):
    main(["align", "--size", "small", "--interface", "python", "deployed"])
    header, _, row = ([cell.strip() for cell in line.split("|")[1:-1]] for line in capsys.readouterr().out.splitlines())
    cell_by_header = dict(zip(header, row, strict=True))
    assert (cell_by_header["Feature"], cell_by_header["Interface"]) == ("`align`", "python")
    assert float(cell_by_header["Times as fast"]) > 0


@pytest.mark.parametrize(
    ("call", "limits", "status"),
    [
        ("sys.exit(1)", {}, "failed"),
        ("time.sleep(60)", {"timeout": 0.1}, "timeout"),
        ("time.sleep((buffer := b'x' * 60_000_000) and 60)", {"memory_limit": 50e6}, "out of memory"),
    ],
)
def test_unsuccessful_run_has_a_status_and_no_speedup(tmp_path, call, limits, status):
    measurement = ProcessRunner(tmp_path, ExitStack()).measure_median(
        Job("", [], call, is_flow=False), "python", 3, **limits
    )
    assert (measurement.status, measurement.format_speedup(measurement)) == (status, "")


def test_paper_baseline_builds_pairs_from_a_lexicon(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paper_baseline.build_dataset("table", write_csv(tmp_path / "words.csv", rows := make_topic_rows()), "en")
    pairs = pd.concat(map(pd.read_parquet, ("train.parquet", "dev.parquet", "test.parquet")))
    assert (len(pairs), pairs["label"].sum()) == (3 * len(rows), len(rows))
    assert all(row.context[row.target_start : row.target_end] == row.lemma for row in pairs.itertuples())


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("name", features.FEATURES)
def test_job_calls_existing_functions_with_valid_arguments(monkeypatch, name, is_large):
    inputs = create_autospec(InputFactory, instance=True)
    for method_name in filter(lambda attribute: attribute.startswith(("get_", "write_")), vars(InputFactory)):
        getattr(inputs, method_name).return_value = "path"
    monkeypatch.setattr(features, "get_installed_source_path", str)
    monkeypatch.setattr(features, "get_public_data_path", str)
    job = features.FEATURES[name](inputs, is_large)
    assert job.python
    for source in filter(None, (job.python, job.baseline)):
        call = ast.parse(source, mode="eval").body
        signature = inspect.signature(pkgutil.resolve_name(ast.unparse(call.func)))
        signature.bind(*call.args, **{keyword.arg: keyword.value for keyword in call.keywords})
