"""The inputs of Lotus's methods, and the cosine model."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

from wsd_core.errors import InputError
from wsd_core.models.architectures import create_wic_model, load_model, load_wic_model
from wsd_core.models.backbone import Backbone, resolve_backbone
from wsd_core.models.cosine import CosineModel
from wsd_core.models.wic_task import WicTask
from wsd_core.settings import TrainSettings

PAIR = {
    "context1": "the coin near the river",
    "start1": 4,
    "end1": 8,
    "context2": "coin of song",
    "start2": 0,
    "end2": 4,
    "paraphrase1": "the loan near the thing of lake",
    "paraphrase2": None,
    "lexnames1": "money music",
    "lexnames2": "",
}
METHODS = ["cosine", "plain", "lexnames", "paraphrase-sum", "paraphrase-words", "paraphrase-concat"]


@pytest.fixture
def create_tiny_model(backbones):
    return lambda method, family="bert", **options: create_wic_model(
        Backbone(str(backbones[family])), TrainSettings(method=method, **options)
    )


def render_tokens(model, ids):
    names = {
        model.template["target_marker"]: "[TGT]",
        model.template["joiner"]: "[LX]" if model.method == "lexnames" else "[S]",
    }
    return " ".join(
        names.get(token, token) for token in model.input_tokenizer.tokenizer.convert_ids_to_tokens(list(ids))
    )


def encode_pair(model, **changes):
    return model.encode_pairs(pd.DataFrame([PAIR | changes])).inputs[0].sequence


def test_token_ids_match_the_example_in_the_paper(real_data):
    """Its example is the benchmark's first training pair, and all-MiniLM-L6-v2 has BERT's uncased vocabulary."""
    record = json.loads((real_data / "mcl-wic/training/training.en-en.data").read_text())[0]
    pair = {
        name.replace("sentence", "context"): int(value) if value.isdigit() else value for name, value in record.items()
    }
    first = [101, 1999, 2008, 6123, 1997, 12016, 1998, 8346, 1010, 11645, 4324, 1037, 3145, 1, 2377, 1, 1999, 2151]
    first += [2832, 1997, 6502, 2458, 1012, 102]
    second = [1037, 3315, 1, 2377, 1, 2006, 1996, 2168, 3395, 2001]
    second += [2036, 9813, 1999, 28045, 2005, 2093, 2420, 1012, 102]

    def encode_example(method, **options):
        model = create_wic_model(
            resolve_backbone("sentence-transformers/all-MiniLM-L6-v2"), TrainSettings(method=method)
        )
        return model, encode_pair(model, **pair, **options)

    assert encode_example("plain")[1][:2] == ((*first, *second), (0,) * len(first) + (1,) * len(second))
    names = {
        "lexnames1": "time state act communication event attribute",
        "lexnames2": "time communication act state attribute",
    }
    model, sequence = encode_example("lexnames", **names)
    assert render_tokens(model, sequence.ids) == (
        f"{render_tokens(model, first[:-1])} [LX] time [LX] state [LX] act [LX] communication "
        f"[LX] event [LX] attribute [SEP] {render_tokens(model, second[:-1])} "
        "[LX] time [LX] communication [LX] act [LX] state [LX] attribute [SEP]"
    )
    changed = {"paraphrase1": None, "paraphrase2": pair["context2"].replace("play", "work").replace("three", "four")}
    model, sequence = encode_example("paraphrase-words", **changed)
    assert "[TGT] play [TGT] [S] work on" in render_tokens(model, sequence.ids)
    assert render_tokens(model, sequence.ids).endswith("for three [S] four days . [SEP]")


def test_concatenated_paraphrases_follow_their_sentences(create_tiny_model):
    model = create_tiny_model("paraphrase-concat")
    sequence = encode_pair(model)
    first = "[CLS] the [TGT] coin [TGT] near the river [SEP] the loan near the thing of lake [SEP]"
    assert render_tokens(model, sequence.ids) == f"{first} [TGT] coin [TGT] of song [SEP] coin of song [SEP]"
    assert sequence.types.count(0) == len(first.split())


def test_summed_paraphrases_match_transformers_on_summed_embeddings(create_tiny_model):
    model = create_tiny_model("paraphrase-sum").eval()
    sequence, embeddings = encode_pair(model), model.network.model.base_model.embeddings
    assert (
        render_tokens(model, sequence.added.ids)
        == "[CLS] the loan near the thing of lake [SEP] coin of song [SEP] [PAD] [PAD]"
    )
    assert sequence[:2] == encode_pair(create_tiny_model("plain"))[:2]
    words = embeddings.word_embeddings(torch.tensor([sequence.ids, sequence.added.ids])).sum(dim=0)
    summed = words + embeddings.token_type_embeddings(torch.tensor(sequence.added.types))
    logits = model.network.model(inputs_embeds=summed[None], token_type_ids=torch.tensor([sequence.types])).logits
    assert torch.allclose(model.network.compute_logits([sequence]), logits, atol=1e-6)
    with pytest.raises(InputError, match="summed inputs"):
        create_tiny_model("paraphrase-sum", "distilbert")


def test_fasttext_vectors_match_words_and_are_saved_with_the_model(create_tiny_model, tmp_path):
    (tmp_path / "words.vec").write_text("5 2\nCoin 1 0 \nriver 0 1 \nlake 0.9 0.1 \nloan 0.2 0.8 \ncoin 0 1 \n")
    create_tiny_model("paraphrase-words", word_vectors=str(tmp_path / "words.vec")).save(tmp_path / "model")
    (tmp_path / "words.vec").write_text("coin 1 0\n")
    model = load_wic_model(tmp_path / "model")
    assert render_tokens(model, encode_pair(model).ids).startswith(
        "[CLS] the [TGT] coin [TGT] [S] lake near the river [S] loan [SEP]"
    )
    with pytest.raises(InputError, match="not a fastText"):
        create_tiny_model("paraphrase-words", word_vectors=str(tmp_path / "words.vec"))


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "distilbert"])
def test_truncation_preserves_both_targets_and_the_pair_layout(create_tiny_model, family):
    model = create_tiny_model("plain", family, max_tokens=16)
    marker, tokenizer = model.template["target_marker"], model.input_tokenizer.tokenizer
    short = {"context1": "of the", "start1": 3, "end1": 6, "context2": "of", "start2": 0, "end2": 2}
    assert (
        list(encode_pair(model, **short).ids)
        == tokenizer(f"of {marker} the {marker}", f"{marker} of {marker}")["input_ids"]
    )
    long = f"{marker} the " * 100 + "coin" + " of" * 100
    spans = {"start1": long.index("coin"), "end1": long.index("coin") + 4, "ranges2": "0-4,8-12"}
    ids = encode_pair(model, context1=long, **spans).ids
    assert ids.count(tokenizer.convert_tokens_to_ids(marker)) == 6
    assert len(ids) < 45


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
def test_cosine_uses_max_pooling_over_all_target_spans(create_tiny_model, family):
    model = create_tiny_model("cosine", family).eval()

    def compute_target_vector(text, spans):
        batch = model.input_tokenizer.tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
        is_target = [
            any(token_start < end and token_end > start for start, end in spans)
            for token_start, token_end in batch.pop("offset_mapping")[0].tolist()
        ]
        return model.network.model(**batch).last_hidden_state[0, is_target].amax(dim=0)

    first, contiguous, discontinuous = (
        compute_target_vector(PAIR["context1"], [(4, 8)]),
        *(compute_target_vector("coin of song", spans) for spans in ([(0, 4)], [(0, 4), (8, 12)])),
    )
    expected = [torch.cosine_similarity(first, second, dim=0).item() for second in (contiguous, discontinuous)]
    actual = model.compute_raw_scores(pd.DataFrame([PAIR | {"ranges2": ""}, PAIR | {"ranges2": "0-4,8-12"}]))
    assert list(actual) == pytest.approx(expected, abs=1e-5)


def test_each_distinct_sentence_is_encoded_once(create_tiny_model, monkeypatch):
    model, encoded_sequences = create_tiny_model("cosine"), []
    compute_states = model.network.compute_states
    monkeypatch.setattr(
        model.network,
        "compute_states",
        lambda sequences, token_indices: (
            encoded_sequences.extend(sequences) or compute_states(sequences, token_indices)
        ),
    )
    model.compute_raw_scores(
        pd.DataFrame([PAIR, PAIR | {"start1": 18, "end1": 23}, PAIR | {"context2": "drum of song"}])
    )
    assert len(encoded_sequences) == 3


@pytest.mark.parametrize("method", METHODS)
def test_saved_model_gives_the_same_probabilities_unbatched(create_tiny_model, tmp_path, method):
    pairs = pd.DataFrame([PAIR | {"label": True}, PAIR | {"context2": "drum near the thing of song", "label": False}])
    model = create_tiny_model(method)
    WicTask(model, pairs, pairs, TrainSettings()).evaluate_dev()
    model.save(tmp_path)
    loaded = load_wic_model(tmp_path)
    unbatched = [
        loaded.compute_pair_probabilities(loaded.compute_raw_scores(pairs.iloc[[index]])).item() for index in range(2)
    ]
    assert list(model.compute_pair_probabilities(model.compute_raw_scores(pairs))) == pytest.approx(unbatched, abs=1e-3)
    with pytest.raises(InputError, match="load_wic_model"):
        load_model(tmp_path)


def test_bf16_requires_cpu_support(create_tiny_model, monkeypatch):
    pairs, scores = pd.DataFrame([PAIR]), {}
    for bf16, is_supported in ((False, True), (True, False), (True, True)):
        monkeypatch.setattr(
            "torch.cpu.get_capabilities", lambda is_supported=is_supported: {"avx512_bf16": is_supported}
        )
        scores[bf16, is_supported] = (
            create_tiny_model("cosine", "roberta", bf16=bf16, device="cpu").compute_raw_scores(pairs).item()
        )
    assert scores[False, True] == scores[True, False] != scores[True, True]
    assert np.ptp(list(scores.values())) < 0.05


def test_kept_layers_applies_to_new_saved_and_baseline_models(create_tiny_model, backbones, tmp_path):
    full, truncated, pairs = (
        create_tiny_model("cosine"),
        create_tiny_model("cosine", kept_layers=1),
        pd.DataFrame([PAIR]),
    )
    vectors = [
        full.network.model(
            **full.input_tokenizer.tokenizer(PAIR[name], return_tensors="pt"), output_hidden_states=True
        ).hidden_states[1][0, token_index]
        for name, token_index in (("context1", 2), ("context2", 1))
    ]
    truncated.save(tmp_path)
    untrained = CosineModel.create_baseline(Backbone(str(backbones["bert"])), truncated.template)
    for model in (truncated, load_wic_model(tmp_path), untrained):
        assert model.compute_raw_scores(pairs).item() == pytest.approx(
            torch.cosine_similarity(*vectors, dim=0).item(), abs=1e-5
        )
    assert (
        full.compute_raw_scores(pairs).item()
        == create_tiny_model("cosine", kept_layers=9).compute_raw_scores(pairs).item()
        != truncated.compute_raw_scores(pairs).item()
    )


@pytest.mark.parametrize(("target_vector", "pool"), [("max", torch.amax), ("mean", torch.mean)])
def test_target_vector_pools_only_target_tokens(create_tiny_model, tmp_path, target_vector, pool):
    create_tiny_model("cosine", target_vector=target_vector).save(tmp_path)
    model, pairs = load_wic_model(tmp_path), pd.DataFrame([PAIR | {"end1": 13}, PAIR | {"end1": 17}])
    first, second = (
        model.network.model(**model.input_tokenizer.tokenizer(PAIR[name], return_tensors="pt")).last_hidden_state[0]
        for name in ("context1", "context2")
    )
    expected = [torch.cosine_similarity(pool(first[2:end], 0), second[1], dim=0).item() for end in (4, 5)]
    assert list(model.compute_raw_scores(pairs)) == pytest.approx(expected, abs=1e-5)
