"""SemCor and the all-words benchmarks."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from flows import api, datasets, review, scores
from tests.flows.steps import run_build_steps, run_train_steps
from wsd_core.errors import InputError
from wsd_core.sources import semcor

KEYS = {"shore": "bank%1:17:01::", "lender": "bank%1:14:00::"}
XML = """<corpus lang="en"><text id="d0"><sentence id="d0.s0">
<wf>the</wf><instance id="d0.s0.t0" lemma="bank" pos="NOUN">banks</instance><wf>&amp;</wf>
<instance id="d0.s0.t1" lemma="bank" pos="NOUN">river bank</instance></sentence></text></corpus>"""
GOLD = f"d0.s0.t0 {KEYS['lender']}\r\n\r\nd0.s0.t1 {KEYS['shore']} {KEYS['lender']}\r\n"


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    """A directory with a WordNet of two senses, a small SemCor and a benchmark."""
    corpora = tmp_path / "nltk/corpora"
    corpora.mkdir(parents=True)
    monkeypatch.setenv("NLTK_DATA", str(corpora.parent))
    with zipfile.ZipFile(corpora / "wordnet.zip", "w") as archive:
        for pos in ("noun", "verb", "adj", "adv"):
            senses = "00000001 17 n 01 bank 0 000 | thing of water\n00000002 14 n 01 bank 0 000 | thing of money\n"
            archive.writestr(f"wordnet/data.{pos}", senses if pos == "noun" else "")
            archive.writestr(f"wordnet/{pos}.exc", "")
        archive.writestr("wordnet/index.sense", f"{KEYS['lender']} 00000002 2 0\n{KEYS['shore']} 00000001 1 0\n")
    tags = [("1:17:01::", "river"), ("1:14:00::", "loan")] * 30 + [("1:99:00::", "song")]
    sentences = (
        f'<s><wf>{word}_{index}</wf><wf lemma="bank" lexsn="{sense}">bank</wf><punc>.</punc></s>'
        for index, (sense, word) in enumerate(tags)
    )
    with zipfile.ZipFile(corpora / "semcor.zip", "w") as archive:
        archive.writestr("semcor/brown1/tagfiles/br-a01.xml", f"<contextfile>{''.join(sentences)}</contextfile>")
    (tmp_path / "mini.data.xml").write_text(XML)
    (tmp_path / "mini.gold.key.txt").write_text(GOLD)
    return tmp_path


@pytest.mark.usefixtures("server")
def test_a_model_trained_on_semcor_writes_answers_in_the_benchmark_format(data_directory, letter_backbone):
    overrides = [f"train.backbone={letter_backbone}", "train.steps=2", "split.dev=0.2"]
    training_result = api.train("semcor", workspace=data_directory / "w", overrides=overrides)
    assert [training_result.counts[name] for name in ("entries", "kept", "rejected", "pairs")] == [61, 60, 1, 120]
    assert training_result.dataset.manifest.details["rejects"] == {"unknown_sense": 1}

    result = api.score(training_result.model.folder, data_directory / "mini.data.xml", workspace=data_directory / "w")
    test = pd.read_parquet(f"{result.dataset.folder}/test.parquet")
    assert [row.context[row.target_start : row.target_end] for row in test.itertuples()][1:3] == ["banks", "river bank"]
    assert result.dataset.manifest.details["findings"] == []
    assert test["label"].tolist() == [False, True, True, True]
    systems = result.scores.manifest.details["metrics"]["all_words"]["all"]["systems"]
    assert systems["first_sense"]["f1"] == 50
    answer_metrics = scores.score_answers(f"{result.scores.folder}/answers.key.txt", data_directory / "mini.data.xml")
    assert (answer_metrics["all"]["instances"], answer_metrics["all"]["systems"]["answers"]) == (2, systems["model"])


def test_a_corpus_can_fill_a_split_and_its_dataset_opens_in_every_command(data_directory, run_command):
    overrides = [f"source.2.path={data_directory}/mini.data.xml", "source.2.split=dev", "split.dev=0.5", "split.test=0"]
    dataset = run_build_steps("semcor", data_directory / "w", *overrides)
    assert [dataset.manifest.counts[name] for name in ("train", "dev", "test")] == [120, 4, 0]
    directory = dataset.folder
    assert "Source: mini, 4 pairs" in run_command("show", directory).stdout
    assert datasets.diff(directory, directory).empty
    assert datasets.export(directory, data_directory / "out")
    assert review.export_sheet(directory, data_directory / "sample.csv", sample=5, workspace=data_directory / "w") == 5


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("mini.gold.key.txt", "", "--gold"),
        ("mini.gold.key.txt", GOLD.partition("\n")[0], "'d0.s0.t1' of mini.data.xml has no line"),
        ("mini.gold.key.txt", GOLD + "d9 bank%1:14:00::", "lacks, such as 'd9'"),
        ("mini.gold.key.txt", GOLD.replace("14:00", "15:00"), "no senses of their words in WordNet 3.0"),
        ("mini.gold.key.txt", "d0.s0.t0,bank", "line 1"),
        ("mini.data.xml", XML[:-20], "well-formed"),
    ],
    ids=["empty", "missing", "extra", "other-wordnet", "commas", "truncated"],
)
def test_files_that_do_not_match_are_refused(data_directory, file, text, message):
    (data_directory / file).write_text(text)
    with pytest.raises(InputError, match=message):
        run_build_steps(data_directory / "mini.data.xml", data_directory / "w")


@pytest.mark.parametrize(
    ("answers", "data", "message"),
    [
        (GOLD * 2, "mini.data.xml", "has a line already"),
        (GOLD + "d9 bank%1:14:00::", "mini.gold.key.txt", "1 of the 3 answers"),
        (GOLD, "other.data.xml", "does not exist"),
    ],
    ids=["twice", "unknown", "no-xml"],
)
def test_answers_for_other_files_are_refused(data_directory, answers, data, message):
    (data_directory / "answers.txt").write_text(answers)
    with pytest.raises(InputError, match=message):
        scores.score_answers(data_directory / "answers.txt", data_directory / data)


def test_a_corpus_is_not_mixed_with_a_lexicon(data_directory):
    with pytest.raises(InputError, match="other corpora only"):
        api.build("semcor", overrides=["source.2.format=wordnet"])


def test_glossberts_published_answers_score_as_published_without_wordnet(real_data, run_command):
    directory = real_data / "raganato"
    process = run_command(
        "score", directory / "glossbert-predictions.ALL.key.txt", directory / "ALL.data.xml", "--json", NLTK_DATA=""
    )
    subsets = json.loads(process.stdout)["all_words"]
    assert [subsets[name]["instances"] for name in ("all", "without_dev", "semeval2007")] == [7253, 6798, 455]
    assert round(subsets["all"]["systems"]["answers"]["f1"], 1) == 76.9


@pytest.mark.usefixtures("server")
def test_the_first_sense_scores_as_published(real_data, recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", str(real_data / "nltk_data"))
    model = run_train_steps(recipe, tmp_path / "w", "train.steps=1").model
    result = api.score(model.folder, real_data / "raganato/ALL.data.xml", workspace=tmp_path / "w")
    metrics = json.loads(Path(result.scores.folder, "metrics.json").read_text())
    assert round(metrics["all_words"]["all"]["systems"]["first_sense"]["f1"], 1) == 65.2


def test_semcor_spans_cover_the_tagged_words(real_data):
    uses = list(semcor.read_corpus(real_data / "nltk_data/corpora/semcor.zip").uses)
    assert len({use.tag.instance for use in uses}) == len(uses) > 226_036
    assert sum(use.context[use.start : use.end].lower()[:2] == use.tag.lemma[:2] for use in uses) > 0.88 * len(uses)
