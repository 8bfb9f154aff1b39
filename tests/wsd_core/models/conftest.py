import string

import pytest
import torch
import transformers

from tests.lexicons import build_lexicon, make_topic_rows
from wsd_core.models.architectures import create_gloss_model
from wsd_core.models.backbone import Backbone
from wsd_core.settings import TrainSettings


@pytest.fixture(scope="session")
def pairs():
    return dict(list(build_lexicon(make_topic_rows()).pairs.groupby("split")))


@pytest.fixture(scope="session")
def backbones(tiny_backbone, tmp_path_factory):
    """Directories of tiny random encoders, by family. Except for BERT's, the tokenizers have only single letters."""
    letters = [*string.ascii_lowercase, *"[]':<>"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    special_tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]

    def build_vocabulary(tokens):
        return {token: index for index, token in enumerate(tokens)}

    tokenizers = {
        "electra": transformers.BertTokenizer(vocab=build_vocabulary([*pieces, "[unused7]", "[unused3]"])),
        "distilbert": transformers.DistilBertTokenizer(vocab=build_vocabulary(pieces)),
        "roberta": transformers.RobertaTokenizer(vocab=build_vocabulary([*special_tokens, "Ġ", *letters]), merges=[]),
        "xlm-roberta": transformers.XLMRobertaTokenizer(
            vocab=[(piece, -1.0) for piece in [*special_tokens, "▁", *letters]]
        ),
    }
    directories = {"bert": tiny_backbone}
    for family, tokenizer in tokenizers.items():
        shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.3}
        config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **shape)
        directories[family] = tmp_path_factory.mktemp(family)
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(directories[family])
        tokenizer.save_pretrained(directories[family])
    return directories


@pytest.fixture
def create_tiny_model(backbones):
    return lambda family="bert", **settings: create_gloss_model(
        Backbone(str(backbones[family])), TrainSettings(**settings)
    )
