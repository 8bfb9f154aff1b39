"""The settings of each step. A recipe's sections are validated into these records."""

import math
import re
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args
from urllib.parse import urlsplit

AlignMethod = Literal["combined", "vote", "substring", "cosine", "levenshtein", "lemmatisation"]
ALIGN_METHODS: tuple[str, ...] = get_args(AlignMethod)
Signal = Literal["none", "quotes", "marker", "markers"]
WicMethod = Literal["cosine", "plain", "lexnames", "paraphrase-sum", "paraphrase-words", "paraphrase-concat"]
SPLITS = ("train", "dev", "test")
_DEFAULT_STEPS = 300
_PIVOT_TAG = re.compile(r"[a-z]{2,3}([-_][A-Za-z]{2,8})?")
_PARAPHRASE_MINIMUMS = {
    **dict.fromkeys(("max_characters", "price_per_million", "retries"), 0),
    **dict.fromkeys(("requests_per_minute", "requests_at_once", "batch_texts"), 1),
    "characters_per_hour": 6_000,
    "batch_characters": 20,
    "timeout": 0.01,
}


def _check_condition(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


@dataclass(frozen=True, kw_only=True)
class SourceSettings:
    format: Literal[
        "auto",
        "table",
        "arramooz",
        "wordnet",
        "wn-lmf",
        "arabic-ontology",
        "arabglossbert",
        "semcor",
        "raganato",
        "mcl-wic",
        "wic-table",
        "dataset",
    ] = "auto"
    path: str | None = None
    name: str | None = None
    licence: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    sheet: str | None = None
    lexicon: str | None = None
    gold: str | None = None
    split: Literal["train", "dev", "test"] | None = None
    languages: str | None = None

    def __post_init__(self) -> None:
        is_installed = self.format in ("arramooz", "wordnet", "semcor", "mcl-wic")
        _check_condition(
            is_installed or bool(self.path), "needs a path, unless its format is arramooz, wordnet, semcor or mcl-wic"
        )
        is_table = not is_installed and self.format not in ("wn-lmf", "raganato", "dataset")
        _check_condition(
            is_table or not (self.columns or self.sheet), f"the format {self.format} has no columns or sheets"
        )
        _check_condition(
            not self.gold or self.format in ("auto", "raganato", "mcl-wic"),
            f"gold requires format raganato or mcl-wic, not {self.format}",
        )
        _check_condition(
            not self.languages or self.format in ("auto", "mcl-wic"),
            f"languages requires format mcl-wic, not {self.format}",
        )
        _check_condition(
            not self.split or self.format in ("auto", "semcor", "raganato", "wic-table"),
            f"only a corpus or a table of sentence pairs can have a split, not the format {self.format}",
        )


@dataclass(frozen=True, kw_only=True)
class CleanSettings:
    """The cleaning rules. Each is enabled unless it is set to false."""

    debris: bool = True
    cut_off: bool = True
    gloss_repeats_lemma: bool = True
    cross_reference: bool = True
    not_an_example: bool = True
    one_word_context: bool = True
    context_in_gloss: bool = True


@dataclass(frozen=True, kw_only=True)
class AlignSettings:
    method: AlignMethod = "combined"
    lemmatiser: Literal["default", "farahidi", "camel", "simplemma", "none"] = "default"
    database: str | None = None

    def __post_init__(self) -> None:
        _check_condition(
            not self.database or self.lemmatiser == "camel",
            f'database goes with lemmatiser = "camel", not {self.lemmatiser!r}',
        )


@dataclass(frozen=True, kw_only=True)
class SplitSettings:
    method: Literal["unseen-lemmas", "seen-senses"] = "unseen-lemmas"
    dev: float = 0.1
    test: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        _check_condition(
            self.dev >= 0 and self.test >= 0 and self.dev + self.test < 1,
            f"dev ({self.dev}) and test ({self.test}) must be at least 0 and add up to less than 1",
        )


@dataclass(frozen=True, kw_only=True)
class PairSettings:
    negatives: Literal["with-example", "all"] = "with-example"


@dataclass(frozen=True, kw_only=True)
class WicSettings:
    also: tuple[str, ...] = ()
    pairs_per_lemma: int = 4
    max_pairs: int = 0

    def __post_init__(self) -> None:
        _check_condition(self.pairs_per_lemma >= 2, f"pairs_per_lemma must be at least 2, not {self.pairs_per_lemma}")
        _check_condition(
            self.max_pairs == 0 or self.max_pairs >= 2, f"max_pairs must be 0 or at least 2, not {self.max_pairs}"
        )


@dataclass(frozen=True, kw_only=True)
class ParaphraseSettings:
    translator: Literal["local", "azure", "libretranslate", "apertium"] = "local"
    via: tuple[str, ...] = ()
    language: str | None = None
    model: str | None = None
    prompt: str | None = None
    contexts: bool = True
    glosses: bool = True
    endpoint: str | None = None
    secret: str | None = None
    max_characters: int | None = None
    price_per_million: float | None = None
    characters_per_hour: int | None = None
    requests_per_minute: int | None = None
    requests_at_once: int | None = None
    batch_texts: int | None = None
    batch_characters: int | None = None
    timeout: float = 120.0
    retries: int = 8
    device: Literal["auto", "cpu", "cuda"] = "auto"

    def __post_init__(self) -> None:
        for pivot in self.via:
            _check_condition(
                bool(_PIVOT_TAG.fullmatch(pivot)), f"via takes language codes, such as es, not {pivot[:20]!r}"
            )
        _check_condition(len(set(self.via)) == len(self.via) <= 20, "via takes up to 20 languages, without duplicates")
        _check_condition(
            self.contexts or self.glosses, "contexts and glosses are both off, which leaves nothing to paraphrase"
        )
        for name, minimum in _PARAPHRASE_MINIMUMS.items():
            value = getattr(self, name)
            _check_condition(
                value is None or minimum <= value < 1e12, f"{name} must be at least {minimum:,}, not {value}"
            )
        _check_condition(
            (self.requests_at_once or 1) <= 64, f"requests_at_once must be at most 64, not {self.requests_at_once}"
        )
        is_local = self.translator == "local"
        _check_condition(
            not (is_local and self.endpoint),
            "the translator local has no endpoint. Set translator to the service's name",
        )
        _check_condition(is_local or not self.prompt, f"prompt requires translator local, not {self.translator}")
        _check_condition("{text}" in (self.prompt or "{text}"), "prompt must contain the placeholder {text}")
        _check_condition(
            self.translator in ("azure", "libretranslate") or not self.secret, f"{self.translator} takes no key"
        )
        # These messages do not quote the value, which may contain a credential.
        _check_condition(
            bool(re.fullmatch(r"[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*", self.language or "en")),
            "language takes a language tag, such as hr or pt-PT",
        )
        _check_condition(
            not re.search(r"://|:[^/\\]*@|\?.*=", self.model or ""),
            "model takes a hub name, a directory or a label, not a URL or a credential",
        )
        endpoint = self.endpoint or "http://host"
        _check_condition(
            endpoint.lower().startswith(("http://", "https://")), "endpoint must start with http:// or https://"
        )
        try:
            url = urlsplit(endpoint)
            is_valid_endpoint = bool(url.hostname) and url.port != 0 and not re.search("[@?#;]", endpoint)
        except ValueError:  # Its message quotes the host and port, which a password with a slash becomes part of.
            is_valid_endpoint = False
        _check_condition(is_valid_endpoint, "endpoint takes a host and a path, with no key, password or query")

    @property
    def characters_per_minute(self) -> int | None:
        return self.characters_per_hour and self.characters_per_hour // 60


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    backbone: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    architecture: Literal["bi-encoder", "cross-encoder"] = "bi-encoder"
    signal: Signal | None = None
    method: WicMethod | None = None
    word_vectors: str | None = None
    target_vector: Literal["max", "mean"] = "max"
    pooling: Literal["mean", "target"] = "mean"
    loss: Literal["senses", "pairs"] = "senses"
    sense_prior: bool = False
    examples_per_sense: int = 0
    steps: int | None = None
    epochs: float | None = None
    lemmas_per_step: int = 10
    pairs_per_step: int = 16
    learning_rate: float = 1e-4
    dropout: bool = False
    checks: int = 2
    patience: int = 2
    stop_by: Literal["accuracy", "loss"] = "accuracy"
    kept_layers: int = 0
    trained_layers: int = 0
    max_tokens: int | None = None
    batch_tokens: int | None = None
    bf16: bool = False
    device: Literal["auto", "cpu", "cuda"] = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        _check_condition(bool(self.backbone), "backbone must be a model's hub name or directory")
        for name in ("steps", "lemmas_per_step", "pairs_per_step", "checks", "patience", "batch_tokens"):
            value = getattr(self, name)
            _check_condition(value is None or value > 0, f"{name} must be at least 1, not {value}")
        for name in ("examples_per_sense", "kept_layers", "trained_layers"):
            _check_condition(getattr(self, name) >= 0, f"{name} must be 0 or more, not {getattr(self, name)}")
        _check_condition(
            self.epochs is None or 0 < self.epochs <= 1000,
            f"epochs must be above 0 and at most 1000, not {self.epochs}",
        )
        _check_condition(self.checks <= 10_000, f"checks must be at most 10,000, not {self.checks}")
        _check_condition(0 < self.learning_rate < 1, f"learning_rate must be between 0 and 1, not {self.learning_rate}")
        _check_condition(8 <= self.token_limit <= 512, f"max_tokens must be from 8 to 512, not {self.max_tokens}")
        _check_condition(0 <= self.seed < 2**32, f"seed must be from 0 to {2**32 - 1}, not {self.seed}")
        is_cross_encoder = self.architecture == "cross-encoder"
        _check_condition(
            is_cross_encoder or not self.signal, f'signal = "{self.signal}" requires architecture = "cross-encoder"'
        )
        _check_condition(
            not is_cross_encoder or self.pooling == "mean",
            f'pooling = "{self.pooling}" requires architecture = "bi-encoder"',
        )
        is_cosine = self.method in (None, "cosine")
        _check_condition(
            is_cosine or self.target_vector == "max",
            f'target_vector = "{self.target_vector}" requires method = "cosine", not "{self.method}"',
        )
        _check_condition(
            is_cosine or self.token_limit <= 100,
            f"max_tokens must be at most 100 for method {self.method}, not {self.max_tokens}",
        )

    @property
    def target_signal(self) -> Signal:
        return self.signal or "markers"

    @property
    def token_limit(self) -> int:
        """The maximum token count of one input: two texts for a cross-encoder, one sentence for word-in-context."""
        default = 96 if self.architecture == "cross-encoder" else 48
        return default if self.max_tokens is None else self.max_tokens

    def get_cache_key_fields(self) -> dict[str, Any]:
        """Return the settings that shape the model, with their defaults resolved, so that a new default retrains."""
        fields = asdict(self) | {"max_tokens": self.token_limit}
        del fields["batch_tokens"]
        if not (self.steps or self.epochs):
            fields["steps"] = _DEFAULT_STEPS
        if self.architecture == "cross-encoder":
            fields["signal"] = self.target_signal
        if self.method != "paraphrase-words":
            fields["word_vectors"] = None
        return fields

    def get_total_steps(self, steps_per_epoch: int) -> int:
        """Return the total step count: the smaller of `steps` and the steps in `epochs`."""
        limits = [self.steps, self.epochs and math.ceil(self.epochs * steps_per_epoch)]
        return int(min((limit for limit in limits if limit), default=_DEFAULT_STEPS))
