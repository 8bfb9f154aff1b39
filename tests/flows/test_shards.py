"""A sharded prediction gives the same answers as an unsharded one."""

from dataclasses import asdict
from pathlib import Path

import pytest

from flows import shards
from flows.compare_uses import compare_file
from storage.json_lines import read_json_lines
from tests.flows.steps import run_train_steps
from tests.lexicons import LEMMAS, make_topic_pairs, write_csv

PAIRS = Path(__file__).parents[2] / "examples/pairs.csv"


@pytest.mark.usefixtures("server")
def test_sharded_sentence_pairs_get_the_same_answers(letter_backbone, tmp_path):
    overrides = [f"train.backbone={letter_backbone}", "train.steps=1", "split.dev=0.3"]
    model = run_train_steps(PAIRS, tmp_path, "language=en", *overrides).model.folder
    output = shards.predict(str(tmp_path), model, str(PAIRS), rows_per_shard=4)
    expected = [pytest.approx(asdict(comparison), abs=1e-4) for comparison in compare_file(model, PAIRS)]
    assert list(read_json_lines(f"{output.folder}/answers.jsonl")) == expected
    assert len(list(tmp_path.glob("steps/answer/*"))) == 3


@pytest.mark.usefixtures("server")
def test_the_next_run_retries_texts_that_failed_with_http_500(tiny_backbone, libre, tmp_path):
    service = ["paraphrase.translator=libretranslate", f"paraphrase.endpoint={libre.url}"]
    training = [f"train.backbone={tiny_backbone}", "train.method=paraphrase-sum", "train.steps=1", "split.dev=0.3"]
    header = ("lemma", "context1", "context2", "label")
    table = write_csv(tmp_path / "pairs.csv", make_topic_pairs(LEMMAS[:10]), header)
    model = run_train_steps(table, tmp_path / "w", "language=en", *service, *training).model
    failing_text = "the barat near the coin"
    file = write_csv(tmp_path / "uses.csv", [("barat", "the barat near the lake", failing_text)], header[:3])

    def run_predict_flow():
        """Return the output's directory and the texts that were translated for it."""
        libre.billed = []
        output = shards.predict(str(tmp_path / "w"), model.folder, str(file), overrides=service[1:])
        return output.folder, [text for text in libre.billed if "barat" in text]  # Not the health probes.

    libre.fault = lambda number, texts: libre.make_error(500000) if failing_text in texts else None
    incomplete_directory, translated = run_predict_flow()
    assert translated == ["the barat near the lake", "<the barat near the lake>"]
    libre.fault = lambda number, texts: None
    complete_directory, translated = run_predict_flow()
    assert translated == [failing_text, f"<{failing_text}>"]
    assert complete_directory != incomplete_directory
    assert run_predict_flow() == (complete_directory, [])
