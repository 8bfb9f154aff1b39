"""A backbone either matches the output of transformers, or is rejected with the cause."""

import json
import os
import shutil
import string

import pandas as pd
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from wsd_core.errors import InputError
from wsd_core.models import backbone
from wsd_core.models.architectures import create_gloss_model, load_model
from wsd_core.models.backbone import Backbone
from wsd_core.models.compatibility import require_known_text
from wsd_core.models.encoders import PADDING_SAFE_TYPES
from wsd_core.models.inputs import Passage
from wsd_core.models.packed_bert import BERT_TYPES
from wsd_core.settings import TrainSettings

ARCHITECTURES = ["bi-encoder", "cross-encoder"]
SHAPE = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
T5_SHAPE = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
CONFIGS = {
    **dict.fromkeys([*BERT_TYPES, *PADDING_SAFE_TYPES, "fnet", "nystromformer"], SHAPE),
    "bert/decoder": SHAPE | {"is_decoder": True},
    "roberta/decoder": SHAPE | {"is_decoder": True},
    "deberta-v2/convolution": SHAPE | {"conv_kernel_size": 3, "relative_attention": True},
    "convbert": SHAPE | {"embedding_size": 16},
    "xlnet": {"d_model": 16, "n_layer": 2, "n_head": 2, "d_head": 8, "d_inner": 16},
    "gpt2": {"n_embd": 16, "n_layer": 2, "n_head": 2},
}
TEXTS = ["a", "the river near the lake", "of money", "be money", "the song of the choir near the drum"]


def create_tokenizer(**options):
    letters = [*string.ascii_lowercase, *"[]':"]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    return transformers.BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}, **options)


def save_backbone(directory, model_type, config, tokenizer=None):
    tokenizer = tokenizer or create_tokenizer(model_input_names=["input_ids", "attention_mask"])
    options = {"vocab_size": len(tokenizer), "pad_token_id": 0, "initializer_range": 0.3} | config
    torch.manual_seed(0)
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model(model_type, **options)).save_pretrained(
        directory
    )
    tokenizer.save_pretrained(directory)
    return directory


def create_model(directory, **settings):
    return create_gloss_model(Backbone(str(directory)), TrainSettings(**settings))


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture
def directory(tiny_backbone, tmp_path):
    return shutil.copytree(tiny_backbone, tmp_path / "backbone")


@pytest.mark.parametrize("name", CONFIGS)
def test_batched_output_matches_unbatched_transformers(name, tmp_path):
    save_backbone(tmp_path, name.partition("/")[0], CONFIGS[name])
    for architecture in ARCHITECTURES:
        model = create_model(tmp_path, architecture=architecture)
        sequences = [
            tokenized.sequence for tokenized in model.input_tokenizer.tokenize_passages(list(map(Passage, TEXTS)))
        ]
        outputs = [model.network.model(**model.input_tokenizer.tokenizer(text, return_tensors="pt")) for text in TEXTS]
        if model.IS_CLASSIFIER:
            actual, expected = model.network.compute_logits(sequences), [output.logits for output in outputs]
        else:
            actual, expected = (
                model.network.compute_states(sequences),
                [output.last_hidden_state[0] for output in outputs],
            )
        torch.testing.assert_close(actual, torch.cat(expected), atol=1e-4, rtol=1e-4)


def test_a_decoder_that_an_earlier_release_trained_keeps_its_scores(directory, pairs, tmp_path):
    model = create_model(directory)
    del model.template["normalisation"]
    model.save(tmp_path / "model")
    edit_json(tmp_path / "model/config.json", is_decoder=True)
    assert list(load_model(tmp_path / "model").score(pairs["dev"])) == pytest.approx(list(model.score(pairs["dev"])))


@pytest.mark.parametrize(
    ("model_type", "config", "architecture", "cause"),
    [
        ("mt5", T5_SHAPE, "bi-encoder", "encoder-decoder"),
        ("mt5", T5_SHAPE, "cross-encoder", "encoder-decoder"),
        ("bert", SHAPE | {"position_embedding_type": "relative_key"}, "bi-encoder", "relative_key"),
        ("bert", SHAPE | {"vocab_size": 20}, "bi-encoder", "embeddings for 20"),
    ],
)
def test_unsupported_backbone_is_rejected(tmp_path, model_type, config, architecture, cause):
    with pytest.raises(InputError, match=cause):
        create_model(save_backbone(tmp_path, model_type, config), architecture=architecture)


def test_a_classifier_needs_a_padding_token_in_its_configuration_or_its_tokenizer(tmp_path):
    config = CONFIGS["gpt2"] | {"pad_token_id": None}
    assert create_model(save_backbone(tmp_path, "gpt2", config), architecture="cross-encoder")
    save_backbone(tmp_path, "gpt2", config, create_tokenizer(pad_token=None))
    assert create_model(tmp_path)
    with pytest.raises(InputError, match="no padding token"):
        create_model(tmp_path, architecture="cross-encoder")


def test_a_tokenizer_without_offsets_is_rejected(tmp_path):
    with pytest.raises(InputError, match="character offsets"):
        create_model(save_backbone(tmp_path, "bert", SHAPE, transformers.ByT5Tokenizer()))


@pytest.mark.parametrize("is_zip", [True, False], ids=["zip", "before-torch-1.6"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_bin_weights_give_the_same_scores_and_are_not_converted(directory, pairs, monkeypatch, is_zip, architecture):
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    expected = create_model(directory, architecture=architecture).score(pairs["dev"])
    # As the first BERTs were published: under the prefix of a masked language model, with gamma and beta.
    weights = {
        f"bert.{key}".replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"): value
        for key, value in load_file(directory / "model.safetensors").items()
    }
    # TensorFlow's checkpoints were converted by transposing, which leaves a tensor that is not contiguous.
    weights = {key: value.t().clone(memory_format=torch.contiguous_format).t() for key, value in weights.items()}
    torch.save(weights, directory / "pytorch_model.bin", _use_new_zipfile_serialization=is_zip)
    (directory / "model.safetensors").unlink()
    actual = create_model(directory, architecture=architecture).score(pairs["dev"])
    assert list(actual) == pytest.approx(list(expected), abs=1e-6)
    assert os.environ["DISABLE_SAFETENSORS_CONVERSION"] == "1"


def test_truncated_bin_weights_are_rejected(directory):
    path = directory / "pytorch_model.bin"
    torch.save(load_file(directory / "model.safetensors"), path, _use_new_zipfile_serialization=False)
    os.truncate(path, path.stat().st_size - 1)
    (directory / "model.safetensors").unlink()
    with pytest.raises(InputError, match="damaged"):
        create_model(directory)


@pytest.mark.parametrize("is_zip", [True, False])
def test_bin_weights_that_would_run_code_are_rejected(directory, tmp_path, is_zip):
    class CreatesDirectory:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "created"),)

    torch.save({"weight": CreatesDirectory()}, directory / "pytorch_model.bin", _use_new_zipfile_serialization=is_zip)
    (directory / "model.safetensors").unlink()
    with pytest.raises(InputError, match="other than tensors"):
        create_model(directory)
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "distilbert"])
@pytest.mark.parametrize("deleted", ["tokenizer*", "tokenizer.json"])
def test_a_directory_without_tokenizer_files_is_rejected(backbones, tmp_path, family, deleted):
    for file in shutil.copytree(backbones[family], tmp_path / "backbone").glob(deleted):
        file.unlink()
    with pytest.raises(InputError, match="no tokenizer files"):
        create_model(tmp_path / "backbone")


@pytest.mark.parametrize("family", ["electra", "xlm-roberta", "roberta"])
def test_a_tokenizer_that_lacks_most_of_the_text_is_rejected(create_tiny_model, family):
    model = create_tiny_model(family)
    require_known_text(model, pd.Series(["the river near the lake", "a word: عين", "12345 67890 !!!"]), family)
    with pytest.raises(InputError, match=r"reads \d\d% of the training text as unknown"):
        require_known_text(model, pd.Series(["شرب الولد من العين", "رفع الجندي العلم", "a b c"]), family)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_only_a_head_or_a_pooler_may_be_missing_from_a_checkpoint(directory, architecture):
    weights = {key: value.clone() for key, value in load_file(directory / "model.safetensors").items()}
    weights = {key: value for key, value in weights.items() if not key.startswith("pooler.")}
    save_file(weights, directory / "model.safetensors")
    assert create_model(directory, architecture=architecture)
    del weights["encoder.layer.1.output.dense.weight"]
    save_file(weights, directory / "model.safetensors")
    assert create_model(directory, architecture=architecture, kept_layers=1)
    with pytest.raises(InputError, match=r"lacks 1 weights.*layer\.1\.output\.dense\.weight"):
        create_model(directory, architecture=architecture)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("change", [{"intermediate_size": 8}, {"num_hidden_layers": 3}, {"model_type": "mpnet"}])
def test_a_checkpoint_of_another_configuration_is_rejected(directory, architecture, change):
    edit_json(directory / "config.json", **change)
    with pytest.raises(InputError, match="would be random"):
        create_model(directory, architecture=architecture)


def test_a_head_for_other_labels_is_replaced(directory):
    transformers.AutoModelForSequenceClassification.from_pretrained(directory, num_labels=5).save_pretrained(directory)
    assert create_model(directory, architecture="cross-encoder").network.model.classifier.out_features == 2


def test_loading_and_saving_print_nothing_and_keep_the_callers_settings(directory, tmp_path, capfd):
    verbosity = transformers.logging.get_verbosity()
    create_model(directory, architecture="cross-encoder").save(tmp_path / "model")
    load_model(tmp_path / "model")
    assert capfd.readouterr() == ("", "")
    assert transformers.logging.get_verbosity() == verbosity
    transformers.AutoModel.from_pretrained(directory)
    assert "Loading weights" in capfd.readouterr().err


@pytest.mark.usefixtures("real_data")
def test_oversized_hub_timeout_is_clamped(monkeypatch):
    import huggingface_hub

    huggingface_hub.close_session()
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_ETAG_TIMEOUT", 10**10)
    assert backbone.resolve_backbone("sentence-transformers/all-MiniLM-L6-v2").commit
    assert huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT * 1000 < 2**31
