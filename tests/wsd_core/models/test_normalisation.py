import json

import pandas as pd
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

from tests.wsd_core.models.test_backbones import SHAPE, save_backbone
from wsd_core.languages import get_language_without_lemmatiser
from wsd_core.models.architectures import create_gloss_model, create_wic_model, load_wic_model
from wsd_core.models.backbone import Backbone
from wsd_core.models.bi_encoder import BiEncoder
from wsd_core.models.normalisation import NORMALISERS
from wsd_core.settings import TrainSettings

LETTERS = "اأبتدرسشعلمنوي"
PLAIN = ("شرب الولد من ", "العين", " وسأل")
DIACRITISED = ("شَرِبَ الـــوَلَدُ مِنَ ", "الْعَيْنِ", " وَسا\u0654لَ")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Like AraBERT, it keeps marks in the text and has none in its vocabulary."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{letter}" for letter in LETTERS)]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False)
    return Backbone(str(save_backbone(tmp_path_factory.mktemp("arabic"), "bert", SHAPE, tokenizer)))


def create_pair(before, target, after):
    context, start, end = before + target + after, len(before), len(before + target)
    row = {"context": context, "target_start": start, "target_end": end, "lemma": target, "gloss": before}
    for side in (1, 2):
        row |= {f"context{side}": context, f"start{side}": start, f"end{side}": end, f"paraphrase{side}": context}
    return pd.DataFrame([row])


@pytest.mark.parametrize("language", ["ar", "en"])
@pytest.mark.parametrize(
    "options",
    [{}, {"architecture": "cross-encoder"}, *({"method": name} for name in ("cosine", "plain", "paraphrase-concat"))],
    ids=str,
)
def test_diacritics_and_tatweel_change_neither_the_tokens_nor_the_target(source, options, language):
    model = (create_wic_model if "method" in options else create_gloss_model)(
        source, TrainSettings(**options), language
    )
    inputs = model.encode_pairs(create_pair(*DIACRITISED)).inputs
    assert inputs == model.encode_pairs(create_pair(*PLAIN)).inputs
    assert inputs[0].sequence.ids.count(model.input_tokenizer.tokenizer.unk_token_id) <= 1  # The colon before a gloss.


def test_baseline_uses_the_normalisation_of_its_model(source):
    baseline = BiEncoder.create_baseline(source, create_gloss_model(source, TrainSettings(), "ar").template)
    assert baseline.encode_pairs(create_pair(*DIACRITISED)).inputs == baseline.encode_pairs(create_pair(*PLAIN)).inputs


def test_template_without_normalisation_leaves_text_unchanged(source, tmp_path):
    create_wic_model(source, TrainSettings(), "ar").save(tmp_path)
    assert load_wic_model(tmp_path).input_tokenizer.sanitise_text(DIACRITISED[1]) == PLAIN[1]
    config = json.loads((tmp_path / "glossflow.json").read_text())
    del config["template"]["normalisation"]
    (tmp_path / "glossflow.json").write_text(json.dumps(config))
    assert load_wic_model(tmp_path).input_tokenizer.sanitise_text(DIACRITISED[1]) == DIACRITISED[1]


@given(st.text(LETTERS + " ـًَُّْ\u0654یکٱﻻﺑ،"))
def test_arabic_normalisation_matches_dataset_normalisation(text):
    assert NORMALISERS["arabic"](text).split() == get_language_without_lemmatiser("ar").normalise(text).split()


@pytest.mark.parametrize("text", ["می\u200cروم به کتابخانه", "Ｃafe\u0301 ﬁle  x²"])
def test_other_languages_keep_their_letters(text):
    assert NORMALISERS["arabic-marks"](text) == text
