"""Paraphrasing through the command and the flows."""

import json
import subprocess
import time
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from prefect.blocks.system import Secret
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import ArtifactFilter

from flows import api, datasets, review
from flows.paraphrase import paraphrase_file
from storage.datasets import read_pairs
from tests.conftest import BIN_DIRECTORY, get_workspace_runs
from tests.flows.steps import run_all_steps, run_build_steps
from tests.lexicons import make_topic_rows, write_csv
from tests.services import KEY, make_paraphrase
from wsd_core.align.combine import align
from wsd_core.errors import BudgetError, InputError
from wsd_core.languages import language_of

SENTENCES = ["The café is open.", "It rains, they say; badly."]


def create_overrides(service, *extra_overrides):
    return [f"paraphrase.translator={service.translator}", f"paraphrase.endpoint={service.url}", *extra_overrides]


def create_cli_options(service, tmp_path):
    return ["--translator", service.translator, "--endpoint", service.url, "--workspace", tmp_path / "w"]


@pytest.mark.parametrize(
    ("encoding", "separator"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", " \r\n\r\n"), ("cp1252", "\r")]
)
def test_a_text_file_is_read_in_any_encoding_and_line_ending(libre, tmp_path, encoding, separator):
    (tmp_path / "in.txt").write_bytes((separator.join(SENTENCES) + separator).encode(encoding))
    result = paraphrase_file(
        tmp_path / "in.txt", "English", overrides=create_overrides(libre), workspace=tmp_path / "w"
    )
    assert [(line.text, line.paraphrase) for line in result.lines] == [
        (text, make_paraphrase(text)) for text in SENTENCES
    ]


def test_the_command_prints_json_lines_and_its_cost(run_command, azure, tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(SENTENCES))
    command = ["paraphrase", tmp_path / "in.txt", "--language", "ar", *create_cli_options(azure, tmp_path)]
    assert json.loads(run_command(*command, "--dry-run", "--json").stdout)["characters"] == 2 * len("".join(SENTENCES))
    over_budget = run_command(*command, "--max-characters", 10)
    assert (over_budget.returncode, over_budget.stdout, azure.requests) == (1, "", [])
    lines = [json.loads(line) for line in run_command(*command).stdout.splitlines()]
    assert [(line["text"], line["paraphrase"], line["via"]) for line in lines] == [
        (text, make_paraphrase(text), "en") for text in SENTENCES
    ]


def test_after_a_kill_only_the_batches_in_flight_are_paid_for_again(azure, tmp_path, run_command):
    (tmp_path / "in.txt").write_text("".join(f"Sentence {number}.\n" for number in range(300)))
    command = [
        BIN_DIRECTORY / "glossflow",
        "paraphrase",
        tmp_path / "in.txt",
        "--language",
        "en",
        *create_cli_options(azure, tmp_path),
    ]
    command += ["--set", "paraphrase.batch_texts=5"]
    azure.latency = 0.02
    for request_count in (25, 80):
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while len(azure.requests) < request_count:
                assert process.poll() is None
                time.sleep(0.002)
            process.kill()
    assert [json.loads(line)["paraphrase"] for line in run_command(*command[1:]).stdout.splitlines()] == [
        make_paraphrase(f"Sentence {number}.") for number in range(300)
    ]
    assert sum(count - 1 for count in Counter(azure.billed).values()) <= 2 * 4 * 5


@pytest.mark.usefixtures("server")
def test_a_dataset_gains_training_rows_and_a_rebuild_pays_only_for_new_texts(recipe, azure, tmp_path, run_command):
    plain = run_build_steps(recipe, tmp_path / "w")
    options = {"workspace": tmp_path / "w", "overrides": create_overrides(azure)}
    estimate = api.estimate(plain.folder, **options)
    with pytest.raises(BudgetError):
        api.build(recipe, workspace=tmp_path / "w", overrides=create_overrides(azure, "paraphrase.max_characters=99"))
    assert azure.requests == []
    paraphrased = api.paraphrase(plain.folder, **options).dataset
    assert sum(map(len, azure.billed)) == estimate.characters + len(
        azure.billed
    )  # The service adds < and > to each text.

    before, after = read_pairs(plain), read_pairs(paraphrased)
    pd.testing.assert_frame_equal(after[after["origin_id"].isna()].reset_index(drop=True), before)
    added = after.dropna(subset="origin_id").merge(before, left_on="origin_id", right_on="pair_id")
    assert (len(added), set(added["split_x"]), set(added["split_y"])) == (
        2 * plain.manifest.counts["train"],
        {"train"},
        {"train"},
    )
    counts = paraphrased.manifest.counts
    assert counts["entries"] == counts["kept"] + counts["rejected"]
    assert set(datasets.diff(plain.folder, paraphrased.folder)["change"]) == {"added"}
    datasets.export(paraphrased.folder, tmp_path / "out.csv")
    assert "machine translations" in (tmp_path / "out.csv.md").read_text()
    assert review.export_sheet(paraphrased.folder, tmp_path / "sheet.csv", workspace=tmp_path / "w") == 0
    assert "paraphrases add" in run_command("show", paraphrased.folder).stdout
    with pytest.raises(InputError, match="has paraphrases already"):
        api.paraphrase(paraphrased.folder, **options)

    billed_count = len(azure.billed)
    assert api.build(recipe, **options).dataset.folder == paraphrased.folder
    assert api.build(recipe, refresh=True, **options).dataset.manifest.files == paraphrased.manifest.files
    first_pair = before[before["split"] == "train"].iloc[0]
    new_context = f"a new {first_pair['lemma']} came"
    write_csv(
        tmp_path / "topics.csv", [*make_topic_rows()[::-1], (first_pair["lemma"], first_pair["gloss"], new_context)]
    )
    result = run_all_steps(recipe, tmp_path / "w", *create_overrides(azure, "train.steps=1"))
    assert azure.billed[billed_count:] == [new_context, f"<{new_context}>"]
    assert result.scores.manifest.counts["pairs"] == counts["test"]


@pytest.mark.usefixtures("server")
def test_the_next_run_retries_a_server_error_and_keeps_the_language_tag(libre, tmp_path):
    rows = [("banka", "ustanova za novac", "Banka je zatvorena"), ("banka", "zbirka podataka", "Banka krvi je puna")]
    overrides = ["split.dev=0", "split.test=0"]
    source = run_build_steps(write_csv(tmp_path / "words.csv", rows), tmp_path, "language=hr", *overrides)

    def run_paraphrase_flow():
        return api.paraphrase(source.folder, workspace=tmp_path, overrides=create_overrides(libre)).dataset

    libre.languages = ("en", "hr")
    libre.fault = lambda number, texts: libre.make_error(500000) if rows[0][2] in texts else None
    assert run_paraphrase_flow().manifest.details["rejects"] == {"untranslatable": 1}
    libre.fault, libre.billed = lambda number, texts: None, []
    assert run_paraphrase_flow().manifest.details["rejects"] == {}
    assert libre.billed == [rows[0][2], f"<{rows[0][2]}>"]
    assert set(libre.directions) == {("hr", "en"), ("en", "hr")}


@pytest.mark.usefixtures("server")
def test_a_dataset_of_the_first_release_can_be_paraphrased(libre, tmp_path):
    released_dataset = Path(__file__).parents[1] / "storage/released/dataset-0.1.0"
    assert (
        api.paraphrase(released_dataset, workspace=tmp_path, overrides=create_overrides(libre)).counts["added_pairs"]
        > 0
    )


def test_a_key_from_a_secret_block_is_stored_nowhere(recipe, azure, server, tmp_path, monkeypatch):
    monkeypatch.delenv("AZURE_TRANSLATOR_KEY")
    Secret(value=KEY).save("azure-key", overwrite=True)
    with pytest.raises(InputError, match="never the key") as caught:
        api.build(recipe, workspace=tmp_path / "w", overrides=create_overrides(azure, f"paraphrase.secret={KEY}"))
    options = {"workspace": tmp_path / "w", "overrides": create_overrides(azure, "paraphrase.secret=azure-key")}
    azure.fault = lambda number, texts: azure.make_error(401000, f"{KEY} is not valid")
    with pytest.raises(InputError, match="the Secret block") as refused:
        api.build(recipe, **options)
    azure.fault = lambda number, texts: None
    assert api.build(recipe, **options).counts["added_pairs"] > 0
    with get_client(sync_client=True) as client:
        logs = [log.message for log in client.read_logs(sort="TIMESTAMP_DESC")]
        runs = client.read_flow_runs(sort="START_TIME_DESC")
    assert any(" translated in " in line for line in logs)
    assert KEY not in str([logs, runs, caught.value, refused.value])
    stored_files = [path for path in (tmp_path / "w").rglob("*") if path.is_file()]
    tables = [pd.read_parquet(path).to_csv().encode() for path in stored_files if path.suffix == ".parquet"]
    assert not any(KEY.encode() in content for content in [*map(Path.read_bytes, stored_files), *tables])


def test_a_real_translator_through_the_command(run_command, apertium, server_url, tmp_path):
    lexicon_path = Path(__file__).parents[2] / "examples/words.csv"
    arguments = ["--workspace", tmp_path, "--json", "--set", "paraphrase.translator=apertium"]
    arguments += ["--set", f"paraphrase.endpoint={apertium}"]
    process = run_command("build", lexicon_path, "--language", "en", *arguments, PREFECT_API_URL=server_url)
    rows = pd.read_parquet(Path(json.loads(process.stdout)["dataset"], "train.parquet")).dropna(subset="origin_id")
    assert set(rows["paraphrased"]) == {"context", "gloss"}
    targets = {(row.lemma, row.context[row.target_start : row.target_end]) for row in rows.itertuples()}
    assert all(align(lemma, target, language_of("en")).accepted for lemma, target in targets)


def test_the_ui_shows_what_a_run_paid_and_that_a_rerun_paid_nothing(server, recipe, libre, tmp_path):
    for _ in range(2):
        api.build(recipe, workspace=tmp_path / "w", overrides=create_overrides(libre))
    with get_client(sync_client=True) as client:
        runs = [run.id for run in get_workspace_runs(client, tmp_path / "w")]
        artifact_filter = ArtifactFilter(flow_run_id={"any_": runs}, key={"any_": ["topics-translation-cost"]})
        descriptions = [
            artifact.description.replace("\\", "")
            for artifact in client.read_artifacts(artifact_filter=artifact_filter)
        ]
    assert sorted(descriptions) == [f"{sum(map(len, libre.billed)):,} characters", "Reused, so nothing was paid"]
