"""Write workspace-0.5.0.zip. Run it as a script, from the root of a checkout of 1e20f31 with PYTHONPATH=. set."""

import csv
import json
import os
import shutil
import string
from dataclasses import asdict
from pathlib import Path

import transformers
from weights import fill_weights, get_header

from flows import api, review
from flows.compare_uses import compare_uses
from flows.predict import predict
from tests import services
from tests.lexicons import LEMMAS, topical_pairs, topical_rows, write_csv
from wsd_core.models.pair_model import PairModel

ROOT = Path("/tmp/glossflow-0.5.0")
TRAIN = '[train]\nbackbone = "./backbone"\nsteps = 2\n'
GLOSSES = 'language = "en"\n[source]\npath = "words.csv"\n[split]\ndev = 0.2\ntest = 0.3\n'
PAIRS = GLOSSES.replace("words.csv", "pairs.csv")
RECIPES = {
    "bi": f"{GLOSSES}{TRAIN}sense_prior = true\n",
    "cross": f'{GLOSSES}{TRAIN}architecture = "cross-encoder"\nseed = [0, 1]\n',
    "cosine": f"{PAIRS}{TRAIN}",
    "lotus": f'{PAIRS}{TRAIN}method = "plain"\n',
}
SENTENCES = ["the river of barat", "the كِتَاب coin of barat"]


def save_backbone(directory):
    letters = [*string.ascii_lowercase, *"كتاب"]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(directory)
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **shape)).save_pretrained(directory)
    fill_weights(directory / "model.safetensors")


def save_with_fixed_weights(model, directory, save=PairModel.save):
    save(model, directory)
    for path in Path(directory).glob("*.safetensors"):
        fill_weights(path)


def accept_doubtful_row():
    review.export_sheet(api.build("bi.toml").dataset.folder, "sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"decision": "accept"} for row in csv.DictReader(file)]
    write_csv(Path("sheet.csv"), [row.values() for row in rows], rows[0].keys())
    assert review.import_sheet("sheet.csv").accepted == 1


def main():
    archive = Path(__file__).resolve().with_name("workspace-0.5.0")
    ROOT.mkdir()
    os.chdir(ROOT)
    PairModel.save = save_with_fixed_weights
    save_backbone(ROOT / "backbone")
    doubtful_row = ("barat", "baratic thing of water", "the barat near the barat")
    write_csv(ROOT / "words.csv", [*topical_rows(LEMMAS[:14]), doubtful_row])
    write_csv(ROOT / "pairs.csv", topical_pairs(LEMMAS[:14]), ("lemma", "context1", "context2", "label"))
    for name, text in RECIPES.items():
        (ROOT / f"{name}.toml").write_text(text)
    accept_doubtful_row()
    expected = {}
    for name in RECIPES:
        result = api.run(f"{name}.toml")
        if result.dataset.task == "wic":
            answer = compare_uses(result.model.folder, *SENTENCES, lemma="barat")
        else:
            answer = predict(result.model.folder, SENTENCES[0], lemma="barat")
        expected[name] = asdict(answer)
    with services.LibreTranslate() as service:
        overrides = ["paraphrase.translator=libretranslate", f"paraphrase.endpoint={service.url}"]
        api.build("bi.toml", overrides=[*overrides, "paraphrase.glosses=false", "latest.name=paraphrased"])
    (ROOT / "answers.json").write_text(json.dumps(expected))
    for path in ROOT.rglob("*.safetensors"):
        path.write_bytes(get_header(path.read_bytes()))
    shutil.make_archive(archive, "zip", ROOT)


if __name__ == "__main__":
    main()
