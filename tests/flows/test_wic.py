"""Word-in-context, from files to scores and predictions."""

import hashlib
import json
import shutil
import statistics
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

from flows import api, datasets, scores
from flows.compare_uses import compare_file, compare_uses
from flows.recipes.loading import load_recipe
from storage import benchmarks
from storage.datasets import read_pairs
from tests.flows.steps import run_build_steps, run_score_step
from tests.lexicons import LEMMAS, make_topic_pairs, write_csv, write_mcl_wic
from tests.services import make_paraphrase
from wsd_core.errors import DownloadError, InputError
from wsd_core.scoring import tables

ALL, GOLD = benchmarks.MCL_WIC_FILES


@pytest.fixture(scope="module")
def download_directory(tmp_path_factory):
    """A directory with MCL-WiC's two archives and their unpacked files, filled with invented words."""
    root = tmp_path_factory.mktemp("download")
    tree = root / "all/MCL-WiC"
    write_mcl_wic(tree / "training", "training.en-en", make_topic_pairs(LEMMAS[:40]))
    for number, pair in enumerate(("en-en", "fr-fr")):
        write_mcl_wic(tree / "dev/multilingual", f"dev.{pair}", make_topic_pairs(LEMMAS[40 + number : 48 : 2]))
    for number, (kind, pair) in enumerate((("multi", "en-en"), ("cross", "en-fr"))):
        rows = make_topic_pairs(LEMMAS[48 + number :: 2])
        write_mcl_wic(tree / f"test/{kind}lingual", f"test.{pair}", rows, gold=False)
        write_mcl_wic(root / "gold", f"test.{pair}", rows).unlink()
    for name, directory in ((ALL, "all"), (GOLD, "gold")):
        shutil.make_archive(root / "zips" / name.removesuffix(".zip"), "zip", root / directory)
    return root


@pytest.fixture(scope="module")
def base_overrides(download_directory, tiny_backbone):
    training = [f"train.backbone={tiny_backbone}", "train.trained_layers=0", "train.bf16=false"]
    return [f"source.path={download_directory / 'zips'}", *training]


@pytest.fixture(scope="module")
def run_result(module_server, base_overrides, tmp_path_factory):
    schedule = ["train.epochs=6", "train.learning_rate=0.003"]
    return api.run("wic", workspace=tmp_path_factory.mktemp("w"), overrides=[*base_overrides, *schedule])


def test_the_archives_and_the_directory_give_the_same_rows(download_directory, run_result, tmp_path):
    def build_pairs(*overrides):
        return read_pairs(run_build_steps("wic", tmp_path, *overrides))

    expected = read_pairs(run_result.dataset)
    pd.testing.assert_frame_equal(build_pairs(f"source.path={download_directory / 'zips' / ALL}"), expected)
    pd.testing.assert_frame_equal(
        build_pairs(f"source.path={download_directory / 'all'}", f"source.gold={download_directory / 'gold'}"), expected
    )
    cross_lingual_pairs = build_pairs(f"source.path={download_directory / 'all'}", "source.languages=en-fr")
    assert cross_lingual_pairs[cross_lingual_pairs["split"] == "test"]["label"].isna().all()
    assert sorted(set(cross_lingual_pairs["pair_id"].str.rpartition(".")[0])) == [
        "dev.en-en",
        "dev.fr-fr",
        "test.en-fr",
        "training.en-en",
    ]
    with pytest.raises(InputError, match=r"Choose source\.languages from: en-en, en-fr, fr-fr"):
        build_pairs(f"source.path={download_directory}", "source.languages=ar-ar")


def test_fetch_checks_what_it_downloads(download_directory, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOSSFLOW_DOWNLOADS", str(tmp_path))
    with pytest.raises(InputError, match="glossflow fetch mcl-wic"):
        api.build("wic", workspace=tmp_path / "w")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=download_directory)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for url_path, message in (("zips", "published checksum"), ("nowhere", "404")):
            with pytest.raises(DownloadError, match=message):
                benchmarks.fetch_mcl_wic(f"{url}/{url_path}")
        assert list(tmp_path.glob("mcl-wic/*")) == []
        for name in (ALL, GOLD):
            checksum = hashlib.sha256((download_directory / "zips" / name).read_bytes()).hexdigest()
            monkeypatch.setitem(benchmarks.MCL_WIC_FILES, name, checksum)
        directory = benchmarks.fetch_mcl_wic(f"{url}/zips")
        assert benchmarks.fetch_mcl_wic(f"{url}/nowhere") == directory
        server.shutdown()
    assert run_build_steps("wic", tmp_path / "w").manifest.counts["test"] == 48


def test_the_model_learns_and_its_answers_are_in_the_tasks_format(run_result, download_directory):
    metrics, directory = run_result.scores.manifest.details["metrics"], Path(run_result.scores.folder)
    gold, answers = (
        json.loads(path.read_text()) for path in (download_directory / "gold/test.en-en.gold", directory / "test.en-en")
    )
    assert metrics["accuracy"] == pytest.approx(100 * statistics.mean(map(dict.__eq__, gold, answers, strict=False)))
    assert metrics["accuracy"] > 90 > 75 > metrics["subsets"]["all"]["systems"]["untrained"]["pair_accuracy"]
    assert list(pd.read_parquet(directory / "predictions.parquet").columns) == ["pair_id", "score", "prediction"]
    assert "Untrained backbone" in (directory / "report.html").read_text()


def test_a_data_file_is_scored_with_adjacent_explicit_or_no_gold_labels(
    run_result, download_directory, tmp_path, run_command, server
):
    def score_file(data, **gold):
        return api.score(run_result.model.folder, download_directory / data, workspace=tmp_path, **gold).scores

    test = "all/MCL-WiC/test/multilingual/test.en-en.data"
    accuracy = run_result.scores.manifest.details["metrics"]["accuracy"]
    for gold in ("gold/test.en-en.gold", f"zips/{GOLD}", "gold"):
        assert score_file(test, gold=download_directory / gold).manifest.details["metrics"]["accuracy"] == accuracy
    assert (
        score_file("all/MCL-WiC/training/training.en-en.data").manifest.details["metrics"]["contexts_seen_in_training"]
        > 300
    )
    assert {"test.en-en", "test.en-fr"} < set(score_file("zips").manifest.files)
    process = run_command(
        "score",
        run_result.model.folder,
        download_directory / test,
        "--workspace",
        tmp_path,
        "--json",
        PREFECT_API_URL=server,
    )
    unlabelled_scores = Path(json.loads(process.stdout)["scores"])
    assert "no gold labels" in process.stderr
    assert (unlabelled_scores / "test.en-en").read_text() == Path(run_result.scores.folder, "test.en-en").read_text()
    with pytest.raises(InputError, match="no gold labels"):
        scores.compare(unlabelled_scores, run_result.scores.folder)


@pytest.mark.usefixtures("server")
def test_a_test_set_in_another_language_is_flagged(run_result, download_directory, tmp_path, run_command):
    assert run_result.scores.manifest.details["metrics"]["language_mismatch"] is None
    french_data = download_directory / "all/MCL-WiC/dev/multilingual/dev.fr-fr.data"
    process = run_command("score", run_result.model.folder, french_data, "--workspace", tmp_path)
    assert process.returncode == 0, process.stderr
    assert "cross-lingual transfer" in process.stdout + process.stderr
    [metrics_file] = tmp_path.glob("steps/score_wic/*/*/metrics.json")
    assert json.loads(metrics_file.read_text())["language_mismatch"] == {"model": "en", "data": ["fr"]}
    assert "cross-lingual transfer" in metrics_file.with_name("report.html").read_text()


@pytest.mark.usefixtures("server")
def test_two_uses_are_compared(run_result, tmp_path, run_command):
    compare = partial(compare_uses, run_result.model.folder, "river of barat", lemma="barat")
    assert (compare("rain of barat").same, compare("loan of barat").same) == (True, False)
    assert [compare(text).verdict for text in ("no word", "barat of barat")] == ["target_not_found", "several_targets"]
    assert compare("barat of barat", spans=(None, (9, 14))).start2 == 9
    with pytest.raises(InputError, match="span"):
        compare("barat", spans=(None, (9, 14)))
    rows = [("barat", "river of barat", text) for text in ("rain of barat", "no word", "loan of barat")]
    file = write_csv(tmp_path / "pairs.csv", rows, ("word", "sentence 1", "sentence 2"))
    answers = [
        (comparison.row, comparison.same, comparison.start2)
        for comparison in compare_file(run_result.model.folder, file)
    ]
    assert answers == [(2, True, 8), (3, None, None), (4, False, 8)]
    scores_output = api.score(run_result.model.folder, file, workspace=tmp_path).scores
    assert "not scored: 1" in Path(scores_output.folder, "report.html").read_text()
    process = run_command("predict", run_result.model.folder, "--lemma", *rows[2])
    assert process.stdout.splitlines()[1:] == [
        "loan of [barat]",
        f"Different senses ({compare(rows[2][2]).probability:.1%} that it is the same)",
    ]
    assert run_command("predict", run_result.model.folder, "--lemma", *rows[0][:2]).returncode == 2


@pytest.mark.usefixtures("server")
def test_lotus_runs_its_methods_by_seeds_and_prints_table_1(base_overrides, libre, download_directory, tmp_path):
    assert len({(comparison.method, comparison.seed) for comparison in load_recipe("lotus").trainings}) == 25
    service = ["paraphrase.translator=libretranslate", f"paraphrase.endpoint={libre.url}"]
    grid = ["train.method=plain,paraphrase-sum", "train.seed=0,1", "train.steps=2", "train.checks=1"]
    result = api.run("lotus", workspace=tmp_path, overrides=[*base_overrides, *service, *grid])
    pairs = read_pairs(result.dataset)
    assert list(pairs["paraphrase2"]) == list(map(make_paraphrase, pairs["context2"]))
    [table] = tables.build_comparison_tables(result.comparison.manifest.details["systems"])
    accuracies = [trial.scores.manifest.details["metrics"]["accuracy"] for trial in result.trials[2:]]
    assert table.rows[1][:5] == (
        "paraphrase-sum",
        *(f"{seed_accuracy:.1f}" for seed_accuracy in accuracies),
        f"{sum(accuracies) / 2:.2f}",
        f"{abs(accuracies[0] - accuracies[1]) / 2:.3f}",
    )
    assert (table.title.endswith("over plain"), table.rows[0][-1], len(table.header)) == (True, "-", len(table.rows[1]))

    model, billed_count = result.trials[2].model.folder, len(libre.billed)
    data = download_directory / "all/MCL-WiC/test/multilingual/test.en-en.data"
    rescored = api.score(model, data, gold=download_directory / "gold", workspace=tmp_path, overrides=service[1:])
    assert (rescored.scores.manifest.details["metrics"]["accuracy"], len(libre.billed)) == (accuracies[0], billed_count)
    assert compare_uses(
        model, "a barat", "a barat", lemma="barat", workspace=tmp_path, overrides=service[1:]
    ).probability
    assert libre.billed[billed_count:] == ["a barat", "<a barat>"]


def test_each_side_is_paraphrased_in_its_own_language_and_a_failure_keeps_its_row(download_directory, libre, tmp_path):
    libre.fault = lambda number, texts: (400, {"error": "No"}) if any("river of" in text for text in texts) else None
    service = ["paraphrase.translator=libretranslate", f"paraphrase.endpoint={libre.url}", "paraphrase.via=es,fr"]
    data = download_directory / "all/MCL-WiC/test/crosslingual/test.en-fr.data"
    dataset = run_build_steps(data, tmp_path, *service)
    pairs, directions = read_pairs(dataset), list(dataset.manifest.details["paraphrase"]["models"])
    assert {"en to es", "en to fr", "fr to es", "fr to en"} < set(directions)
    assert list(pairs["paraphrase2_fr"].isna()) == list(pairs["context2"].str.startswith("river of"))
    is_missing = pairs["paraphrase1"].isna() | pairs["paraphrase2"].isna()
    assert 0 < dataset.manifest.counts["without_paraphrase"] == is_missing.sum() < len(pairs) == 48


@pytest.mark.usefixtures("server")
def test_a_lexicon_is_converted_to_sentence_pairs_or_extends_a_training_set(
    recipe, run_result, base_overrides, tmp_path, run_command
):
    glosses = run_build_steps(recipe, tmp_path / "w")
    converted = api.build(glosses.folder, workspace=tmp_path / "w", overrides=["task=wic"]).dataset
    assert converted.folder == run_build_steps(recipe, tmp_path / "w", "task=wic").folder
    assert run_score_step(run_result.model, converted, tmp_path / "w").manifest.details["metrics"]["accuracy"]
    with pytest.raises(InputError, match="task=wic"):
        api.score(run_result.model.folder, glosses.folder, workspace=tmp_path / "w")
    pairs_file = write_csv(
        tmp_path / "own.csv", make_topic_pairs(LEMMAS[48:]), ("lemma", "context1", "context2", "label")
    )
    extended = run_build_steps("wic", tmp_path / "w", *base_overrides, f"wic.also={recipe},{pairs_file}")
    changes = datasets.diff(run_result.dataset.folder, extended.folder)
    assert set(zip(changes["change"], changes["split"], strict=True)) == {("added", "train")}
    assert extended.manifest.details["rejects"]["context_in_other_split"] > 0
    assert [source.licence for source in extended.manifest.sources][1:] == ["CC0", "not stated"]
    output = (
        run_command("show", extended.folder).stdout
        + run_command("diff", run_result.dataset.folder, extended.folder).stdout
    )
    assert all(part in output for part in ("word-in-context pairs", "context_in_other_split:", "Sample pairs", "Added"))
    datasets.export(extended.folder, tmp_path / "pairs.csv")
    assert len(pd.read_csv(tmp_path / "pairs.csv")) == extended.manifest.counts["pairs"]


@pytest.mark.parametrize(
    ("name", "override", "message"),
    [
        ("wic", "train.method=paraphrase-words", r"needs a \[paraphrase\] section"),
        ("wic", "train.sense_prior=true", "a setting of the task gloss"),
        ("wic", "task=gloss", "holds sentence pairs"),
        ("wic", "wic.also=arabik", "does not exist|not a bundled recipe"),
        ("arabic", "train.method=plain", "a setting of the task wic"),
        ("arabic", "wic.max_pairs=10", "requires word-in-context"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused_before_any_work(base_overrides, tmp_path, name, override, message):
    with pytest.raises(InputError, match=message):
        api.run(name, workspace=tmp_path / "w", overrides=[*(base_overrides if name == "wic" else []), override])
    assert not (tmp_path / "w").exists()
