import pandas as pd
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from tests.lexicons import build_lexicon
from wsd_core.errors import InputError
from wsd_core.models import backbone
from wsd_core.models.architectures import create_gloss_model, load_model
from wsd_core.models.bi_encoder import BiEncoder
from wsd_core.models.calibration import calibrate_gloss_model
from wsd_core.models.card import render_model_card
from wsd_core.settings import TrainSettings

FAMILIES = ["bert", "electra", "distilbert", "roberta", "xlm-roberta"]
CROSS_ENCODER_SETTINGS = {"architecture": "cross-encoder"}


def create_pair(before="the ", target="river", after=" near", gloss="thing of water"):
    span = {"target_start": len(before), "target_end": len(before + target)}
    return pd.DataFrame(
        [{"context_id": "c", "lemma": "of", "context": before + target + after, "gloss": gloss, **span}]
    )


def get_tokens(model, row):
    return [
        model.input_tokenizer.tokenizer.convert_ids_to_tokens(tokenized.sequence.ids)
        for tokenized in model.encode_pairs(row).inputs
    ]


@pytest.fixture
def rows(pairs):
    return (
        pairs["test"]
        .head(40)
        .assign(gloss=lambda table: [gloss + " of" * (index % 7) for index, gloss in enumerate(table["gloss"])])
    )


@pytest.mark.parametrize(
    ("signal", "expected"),
    [
        ("none", "the river near [SEP]"),
        ("quotes", "the ' river ' near [SEP] river :"),
        ("marker", "the [UNUSED0] river [UNUSED0] near [SEP] river :"),
        ("markers", "the [UNUSED0] river [UNUSED1] near [SEP] river :"),
    ],
)
def test_target_signals_match_the_paper(create_tiny_model, signal, expected):
    assert get_tokens(create_tiny_model(signal=signal, **CROSS_ENCODER_SETTINGS), create_pair()) == [
        f"[CLS] {expected} thing of water [SEP]".split()
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_cross_encoder_matches_unbatched_transformers(create_tiny_model, rows, family, tmp_path):
    model = create_tiny_model(family, batch_tokens=256, **CROSS_ENCODER_SETTINGS)
    model.save(tmp_path)
    reference_model, tokenizer = (
        auto_class.from_pretrained(tmp_path) for auto_class in (AutoModelForSequenceClassification, AutoTokenizer)
    )
    before, after = model.template["before_target"], model.template["after_target"]
    markers = [tokenizer(marker, add_special_tokens=False)["input_ids"] for marker in (before.strip(), after)]
    assert [len(ids) for ids in markers] == [1, 1]
    assert len({*markers[0], *markers[1], tokenizer.unk_token_id}) == 3
    assert before == ("[unused7] " if family == "electra" else "[UNUSED0] ")

    def score_unbatched(row):
        target = row.context[row.target_start : row.target_end]
        context = row.context[: row.target_start] + before + target + after + row.context[row.target_end :]
        false, true = (
            reference_model(**tokenizer(context, f"{target}: {row.gloss}", return_tensors="pt")).logits[0].tolist()
        )
        return true - false

    expected = pytest.approx(list(map(score_unbatched, rows.itertuples())), abs=1e-4)
    assert list(model.score(rows)) == expected
    assert list(load_model(tmp_path).score(rows)) == expected


@pytest.mark.parametrize("family", FAMILIES)
def test_baseline_score_is_the_cosine_of_mean_pooled_vectors(backbones, rows, family):
    model = BiEncoder.create_baseline(backbone.Backbone(str(backbones[family])), {"max_tokens": 64})

    def compute_mean_vector(text):
        return model.network.model(**model.input_tokenizer.tokenizer(text, return_tensors="pt")).last_hidden_state.mean(
            dim=1
        )

    expected = [
        torch.cosine_similarity(compute_mean_vector(row.context), compute_mean_vector(row.gloss)).item()
        for row in rows.itertuples()
    ]
    assert list(model.score(rows)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("pooling", ["mean", "target"])
def test_score_is_independent_of_other_rows(create_tiny_model, rows, pooling):
    model = create_tiny_model("roberta", pooling=pooling)
    expected = [model.score(rows.loc[[index]]).item() for index in rows.index]
    assert list(model.score(rows)) == pytest.approx(expected, abs=1e-5)


def test_two_targets_in_one_sentence_get_different_scores(create_tiny_model):
    rows = pd.concat([create_pair("the ", "river", " near the coin"), create_pair("the river near the ", "coin", "")])
    assert create_tiny_model(pooling="target").score(rows.reset_index(drop=True)).nunique() == 2


@pytest.mark.parametrize("options", [{}, CROSS_ENCODER_SETTINGS], ids=["bi", "cross"])
def test_truncation_preserves_the_target(create_tiny_model, options):
    model = create_tiny_model(max_tokens=12, **options)

    @settings(suppress_health_check=[HealthCheck.too_slow])
    @given(st.integers(0, 30), st.integers(1, 15), st.integers(0, 30), st.integers(1, 30))
    def check_truncation(before, target, after, gloss):
        row = create_pair("the " * before, " ".join(["river"] * target), " near" * after, "of " * gloss)
        actual, target_range = get_tokens(model, row)[0], model.encode_pairs(row).inputs[0].target
        expected = ["[UNUSED0]", *["river"] * target, "[UNUSED1]"] if options else ["river"] * target
        assert actual[target_range.start : target_range.stop] == expected
        assert (actual[0], actual[-1], actual.count("[SEP]")) == ("[CLS]", "[SEP]", 2 if options else 1)
        assert len(actual) <= 12 or target > 3

    check_truncation()


def test_special_tokens_in_user_text_are_escaped(create_tiny_model):
    [actual] = get_tokens(
        create_tiny_model(**CROSS_ENCODER_SETTINGS), create_pair("[UNUSED1] [SEP] ", gloss="[CLS] [UNUSED0]")
    )
    assert [actual.count(token) for token in ("[CLS]", "[SEP]", "[UNUSED0]", "[UNUSED1]")] == [1, 2, 1, 1]


def test_pair_without_a_target_has_no_markers(create_tiny_model):
    [actual] = get_tokens(create_tiny_model(**CROSS_ENCODER_SETTINGS), create_pair("", "", "the river"))
    assert " ".join(actual) == "[CLS] the river [SEP] thing of water [SEP]"


def test_span_outside_its_context_is_rejected(create_tiny_model):
    with pytest.raises(InputError, match="outside its context"):
        create_tiny_model().score(create_pair().assign(target_end=99))


def test_freezing_layers_requires_a_bert_family_backbone(create_tiny_model):
    assert create_tiny_model("distilbert", trained_layers=2)
    with pytest.raises(InputError, match="BERT's family"):
        create_tiny_model("distilbert", trained_layers=1)


def test_max_tokens_above_the_position_count_is_rejected(create_tiny_model, tmp_path):
    model = create_tiny_model()
    AutoModel.from_config(
        AutoConfig.for_model("bert", num_hidden_layers=0, vocab_size=99, max_position_embeddings=32)
    ).save_pretrained(tmp_path)
    model.input_tokenizer.tokenizer.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="max_tokens to 30"):
        create_gloss_model(backbone.Backbone(str(tmp_path)), TrainSettings())


@pytest.mark.parametrize(("language", "kept_layers"), [("ar", 0), ("en", 1)])
def test_model_card_states_normalisation_and_kept_layers(backbones, language, kept_layers):
    source = backbone.Backbone(str(backbones["bert"]))
    options = TrainSettings(kept_layers=kept_layers, **CROSS_ENCODER_SETTINGS)
    model = create_gloss_model(source, options, language)
    card = render_model_card(source, options, model.ARCHITECTURE, 1, language, [])
    assert f'NORMALISERS["{model.template["normalisation"]}"]' in card
    assert (f"kept_layers={kept_layers}" in card) == bool(kept_layers)


def test_cuda_without_a_gpu_is_an_error(create_tiny_model, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="cuda"):
        create_tiny_model(device="cuda")


@pytest.mark.usefixtures("real_data")
def test_hub_model_is_pinned_disambiguates_and_uses_unused_tokens_as_markers():
    source = backbone.resolve_backbone("sentence-transformers/all-MiniLM-L6-v2")
    rows = [
        ("bank", "land beside water", "we fished from the bank"),
        ("bank", "a firm that keeps money", "the bank gave a loan"),
    ]
    assert len(source.commit) == 40
    assert (
        calibrate_gloss_model(BiEncoder.create_baseline(source, {"max_tokens": 48}), build_lexicon(rows).pairs) == 100
    )
    assert create_gloss_model(source, TrainSettings(**CROSS_ENCODER_SETTINGS)).encode_pairs(create_pair()).inputs[
        0
    ].sequence.ids[2:5:2] == (1, 2)


@pytest.mark.parametrize(("family", "options"), [("distilbert", {}), ("roberta", CROSS_ENCODER_SETTINGS)])
def test_kept_layers_truncates_any_architecture(create_tiny_model, tmp_path, family, options):
    model = create_tiny_model(family, kept_layers=1, **options)
    model.save(tmp_path)
    loaded = load_model(tmp_path)
    assert loaded.network.model.config.num_hidden_layers == 1
    assert loaded.score(create_pair()).item() == pytest.approx(model.score(create_pair()).item())
