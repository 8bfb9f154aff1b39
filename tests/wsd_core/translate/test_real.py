"""Round trips through real translators."""

import json
import random

import pytest
lazy import sentencepiece
lazy import torch
lazy from transformers import MarianConfig, MarianMTModel, MarianTokenizer

from flows.paraphrase import paraphrase_texts
from wsd_core.errors import InputError

EDGE_CASE_TEXTS = [
    "the big",
    "dog",
    "2*3 is six",
    "C# and #tags, @home or me@example.org",
    "a *star*",
    "one\n\ntwo",
    "<b>x & y</b>",
]
FLAN_OVERRIDES = ["paraphrase.model=google/flan-t5-small", "paraphrase.via=de"]
PROMPT = "paraphrase.prompt=translate {source_name} to {target_name}: {text}"


@pytest.fixture
def run_apertium(apertium, tmp_path):
    def paraphrase(texts, workspace, *extra_overrides):
        overrides = ["paraphrase.translator=apertium", f"paraphrase.endpoint={apertium}", *extra_overrides]
        return paraphrase_texts(texts, "en", overrides=overrides, workspace=tmp_path / workspace)

    return paraphrase


def test_apertium_preserves_symbols_and_text_boundaries(run_apertium):
    result = run_apertium([*EDGE_CASE_TEXTS, "will", "She bought a zorblax."], "together")
    paraphrases = [line.paraphrase for line in result.lines]
    assert paraphrases == [
        line.paraphrase
        for line in run_apertium(
            [*EDGE_CASE_TEXTS, "will", "She bought a zorblax."], "alone", "paraphrase.batch_texts=1"
        ).lines
    ]
    assert [text.lower() for text in paraphrases[:2]] == ["the big", "dog"]
    assert all(
        symbol in paraphrases[index]
        for index, symbols in {2: ["2*3"], 3: ["C#", " #", " @", "me@example.org"], 6: ["<b>", "&"]}.items()
        for symbol in symbols
    )
    assert (paraphrases[4].count("*"), paraphrases[-2], paraphrases[-1]) == (2, None, "It bought a zorblax.")
    with pytest.raises(InputError, match="not installed"):
        run_apertium(EDGE_CASE_TEXTS, "together", "paraphrase.via=fr")


def test_apertium_translates_real_sentences_equally_with_and_without_batching(run_apertium, real_data):
    records = json.loads((real_data / "mcl-wic/dev/multilingual/dev.en-en.data").read_text())
    texts = random.Random(0).sample(sorted({record["sentence2"] for record in records}), 80)
    run_apertium(texts, "warm")  # Apertium's tagger changes state on unseen word classes, batched or not.
    batched, unbatched = run_apertium(texts, "a"), run_apertium(texts, "b", "paraphrase.batch_texts=1")
    assert batched.lines == unbatched.lines
    assert (batched.requests < 12, unbatched.requests) == (True, 160)
    assert sum(line.paraphrase != line.text for line in batched.lines) > 70
    assert not any(symbol in line.paraphrase for line in batched.lines for symbol in "*#@" if symbol not in line.text)


@pytest.mark.usefixtures("real_data")
def test_a_local_model_translates_with_a_prompt(tmp_path):
    texts = ["The house is small.", "The children are playing in the garden.", "1 2 3 4 5 6 7 8 9 0, " * 60]
    result = paraphrase_texts(texts, "en", overrides=[*FLAN_OVERRIDES, PROMPT], workspace=tmp_path)
    house, garden, too_long = result.lines
    assert ("Haus" in house.translation, "small" in house.paraphrase, "garden" in garden.paraphrase) == (True,) * 3
    assert too_long.paraphrase is None
    assert paraphrase_texts(texts[:2], "en", overrides=[*FLAN_OVERRIDES, PROMPT], workspace=tmp_path).requests == 0
    assert paraphrase_texts(
        texts[:1], "en", overrides=[*FLAN_OVERRIDES, f"{PROMPT}!"], workspace=tmp_path, dry_run=True
    ).cost.characters
    with pytest.raises(InputError, match=r"paraphrase\.prompt"):
        paraphrase_texts(texts, "en", overrides=FLAN_OVERRIDES, workspace=tmp_path)


def test_a_local_model_gets_one_sentence_at_a_time(tmp_path, monkeypatch):
    inputs = []
    translations = {"Dr. Lee went to the bank.": "李博士去了银行。", "It was shut!": "它关门了！"}
    translations |= {"李博士去了银行。": "Dr. Lee visited the bank.", "它关门了！": "It was closed!"}

    def translate(self, texts, direction):
        inputs.extend(texts)
        return [translations[text] for text in texts]

    monkeypatch.setattr("wsd_core.translate.local.Local.translate", translate)
    for name in ("en-zh", "zh-en"):
        (tmp_path / name).mkdir()
    overrides = [f"paraphrase.model={tmp_path}/{{source}}-{{target}}", "paraphrase.via=zh-Hant"]
    [line] = paraphrase_texts(
        ["Dr. Lee went to the bank. It was shut!"], "en", overrides=overrides, workspace=tmp_path / "w"
    ).lines
    assert sorted(inputs) == sorted(translations)
    assert (line.translation, line.paraphrase) == (
        "李博士去了银行。它关门了！",
        "Dr. Lee visited the bank. It was closed!",
    )


def save_tiny_marian(directory, languages):
    """Save a tiny random Marian model with a SentencePiece tokenizer in `directory`, and return its vocabulary."""
    directory.mkdir()
    trainer_options = {
        "model_prefix": str(directory / "pieces"),
        "vocab_size": 30,
        "hard_vocab_limit": False,
        "minloglevel": 2,
    }
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(["the house is small"] * 9), **trainer_options)
    pieces = [line.split("\t")[0] for line in (directory / "pieces.vocab").read_text().splitlines()]
    tokens = dict.fromkeys(["</s>", "<unk>", *pieces, *languages, "<pad>"])
    (directory / "vocab.json").write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
    MarianTokenizer(*[str(directory / "pieces.model")] * 2, str(directory / "vocab.json")).save_pretrained(directory)
    shape = {
        f"{part}_{name}": 1 for part in ("encoder", "decoder") for name in ("layers", "attention_heads", "ffn_dim")
    }
    special_token_ids = {"pad_token_id": len(tokens) - 1, "decoder_start_token_id": len(tokens) - 1}
    MarianMTModel(MarianConfig(vocab_size=len(tokens), d_model=8, **shape, **special_token_ids)).save_pretrained(
        directory
    )
    return list(tokens)


def test_marian_gets_the_token_of_its_target_language(tmp_path, monkeypatch):
    tokens, model_inputs = save_tiny_marian(tmp_path / "en-ar", [">>arz<<", ">>ara<<"]), []
    save_tiny_marian(tmp_path / "ar-en", [])

    def echo_input(self, input_ids, **options):
        model_inputs.append(input_ids[0].tolist())
        return torch.tensor([[self.config.pad_token_id, *model_inputs[0][1:]]])

    overrides = [f"paraphrase.model={tmp_path}/{{source}}-{{target}}", "paraphrase.via=ar"]
    assert len(paraphrase_texts(["the house"], "en", overrides=overrides, workspace=tmp_path / "random").lines) == 1
    monkeypatch.setattr("transformers.MarianMTModel.generate", echo_input)
    [line] = paraphrase_texts(["the house"], "en", overrides=overrides, workspace=tmp_path / "echo").lines
    assert (tokens[model_inputs[0][0]], model_inputs[1], line.paraphrase) == (
        ">>ara<<",
        model_inputs[0][1:],
        "the house",
    )
    with pytest.raises(InputError, match="en-fr does not exist"):
        paraphrase_texts(
            ["the house"], "en", overrides=[overrides[0], "paraphrase.via=fr"], workspace=tmp_path / "echo"
        )
