"""What earlier releases stored still opens. Version 0.1.0 built the dataset from examples/words.csv."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from flows import api, datasets, review
from flows.predict import predict
from storage import schemas
from storage.files import compute_digest
from storage.manifest import OutputMetadata, StepSpec
from storage.tables import write_table
from storage.workspace import Workspace
from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_id
from wsd_core.languages import get_language_without_lemmatiser
from wsd_core.models.bi_encoder import BiEncoder

OLD_DATASET = Path(__file__).with_name("released") / "dataset-0.1.0"


@pytest.mark.usefixtures("server")
def test_a_dataset_of_the_first_release_opens(recipe, tmp_path, run_command):
    pairs = pd.concat(pd.read_parquet(OLD_DATASET / f"{name}.parquet") for name in ("train", "dev", "test"))
    assert "several_targets" in run_command("show", OLD_DATASET).stdout
    assert review.export_sheet(OLD_DATASET, tmp_path / "doubts.csv", workspace=tmp_path / "w") == 2
    datasets.export(OLD_DATASET, tmp_path / "pairs.jsonl")
    assert pd.read_json(tmp_path / "pairs.jsonl", lines=True)["pair_id"].tolist() == pairs["pair_id"].tolist()
    trained = api.train(recipe, workspace=tmp_path / "w", overrides=["train.steps=1"])
    assert (datasets.diff(OLD_DATASET, trained.dataset.folder)["change"] == "dropped").sum() == len(pairs)
    assert api.score(trained.model.folder, OLD_DATASET, workspace=tmp_path / "w").scores.manifest.counts["pairs"] > 0


@pytest.mark.usefixtures("server")
def test_a_model_of_the_first_release_opens(tiny_backbone, tmp_path):
    """No weights are committed, so this lays out the files and fields of 0.1.0 and 0.2.0 around the tiny BERT."""
    test = pd.read_parquet(OLD_DATASET / "test.parquet")
    first = test.iloc[0]

    def write_model(directory):
        shutil.copytree(tiny_backbone, directory, dirs_exist_ok=True)
        config = {"architecture": "bi-encoder", "template": {"pooling": "mean", "max_tokens": 48}, "threshold": 0.9}
        (directory / "glossflow.json").write_text(json.dumps(config))
        texts = pd.DataFrame(
            {
                "kind": ["context"],
                "text_id": compute_content_id(get_language_without_lemmatiser("en").compute_key(first["context"])),
            }
        )
        write_table(texts, schemas.TRAINING_TEXTS, directory, "training_texts")
        details = {"backbone": {"name": str(tiny_backbone), "commit": None, "threshold": 0.9}, "losses": [2.0, 1.0]}
        details["dev_sense_accuracy"] = {"before": 40.0, "after": 50.0}
        return OutputMetadata(language="en", sources=[], counts={"steps": 2}, seed=0, details=details)

    settings = {"steps": 2, "lemmas_per_step": 10, "learning_rate": 1e-4, "max_tokens": 48, "seed": 0}
    spec = StepSpec(
        step="train", inputs={"backbone": compute_digest(tiny_backbone)}, settings=settings, code="", versions={}
    )
    model = Workspace(tmp_path / "w").publish_output(spec, write_model).folder

    metrics = api.score(model, OLD_DATASET, workspace=tmp_path / "w").scores.manifest.details["metrics"]
    systems = metrics["subsets"]["all"]["systems"]
    assert systems["model"] == systems["untrained"]
    assert metrics["contexts_seen_in_training"] == 1
    assert len(BiEncoder.load(model).score(test.drop(columns="lemma"))) == len(test)
    with pytest.raises(InputError, match="--lexicon"):
        predict(model, first["context"], lemma=first["lemma"])
    assert predict(model, first["context"], lemma=first["lemma"], lexicon=OLD_DATASET).senses
