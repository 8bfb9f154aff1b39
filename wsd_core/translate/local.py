"""A local sequence-to-sequence model: Marian, or any other with a prompt."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy import langcodes
lazy import torch

from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_id, compute_file_hashes
from wsd_core.models import backbone
from wsd_core.settings import ParaphraseSettings
from wsd_core.translate.language_tags import LanguageTag, parse_tag
from wsd_core.translate.translator import Direction, KeySource, Limits, Translator
lazy from wsd_core.models.device import choose_device

_DEFAULT_MODEL_TEMPLATE = "Helsinki-NLP/opus-mt-{source}-{target}"
_MODEL_SETTING = "paraphrase.model"
_MAX_TOKENS = 512
# The variants that have a separate language token.
_LANGUAGE_CODES = {tag: tag for tag in ("zh-Hant", "sr-Latn", "sr-Cyrl", "pt-PT", "pt-BR", "hbs")}
# OPUS-MT's names for a language's standard form, where they differ from its ISO 639 codes.
_TOKEN_NAMES = {
    "ar": "arb",
    "et": "ekk",
    "fa": "pes",
    "lv": "lvs",
    "ms": "zsm zlm",
    "nb": "no nor",
    "pt-BR": "pob pt_br",
    "sq": "als",
    "sw": "swh",
    "tl": "tgl",
    "zh": "cmn",
}


class Local(Translator):
    # This size keeps a batch fast, and a single text within the length that such models are trained on.
    LIMITS = Limits(texts=32, size=2_000, at_once=1)
    PRESERVES_ALIGNMENT = True
    TRANSLATES_ONE_SENTENCE = True

    def __init__(self, settings: ParaphraseSettings, key_source: KeySource | None = None) -> None:
        super().__init__(settings, key_source)
        self._resolved: dict[str, tuple[backbone.Backbone, str]] = {}
        self._loaded: dict[backbone.Backbone, tuple[Any, Any]] = {}

    @property
    def limits(self) -> Limits:
        return super().limits._replace(at_once=1)

    def get_language_code(self, tag: LanguageTag) -> str:
        return tag.look_up_code(_LANGUAGE_CODES)

    def get_model_id(self, direction: Direction) -> str:
        return f"{self._resolve_model(direction)[1]} {self._format_prompt(direction)}"

    def translate(self, texts: Sequence[str], direction: Direction) -> list[str]:
        """Return the translations of `texts`, with "" for one that exceeds the input or the output token limit."""
        model, tokenizer = self._load_model(direction)
        prompt = self._format_prompt(direction)
        if not self.settings.prompt:
            prompt = get_language_token(getattr(tokenizer, "supported_language_codes", []), direction.target) + prompt
        token_ids = tokenizer([prompt.replace("{text}", text) for text in texts], verbose=False)["input_ids"]
        translations, indices = (
            [""] * len(texts),
            [index for index, row in enumerate(token_ids) if len(row) <= _MAX_TOKENS],
        )
        if not indices:
            return translations
        batch = tokenizer.pad({"input_ids": [token_ids[index] for index in indices]}, return_tensors="pt").to(
            model.device
        )
        token_limits = [min(_MAX_TOKENS - 1, 3 * len(token_ids[index]) + 16) for index in indices]
        with torch.inference_mode():
            rows = model.generate(**batch, do_sample=False, max_new_tokens=max(token_limits), forced_eos_token_id=None)
        for index, token_limit, row in zip(indices, token_limits, rows.tolist(), strict=True):
            # The limit is per text, so that a translation does not depend on the rest of its batch.
            if tokenizer.eos_token_id in row[1 : token_limit + 1] and tokenizer.unk_token_id not in row[1:]:
                translations[index] = tokenizer.decode(row, skip_special_tokens=True)
        return translations

    def _format_prompt(self, direction: Direction) -> str:
        return _fill_template(self.settings.prompt or "{text}", direction)

    def _resolve_model(self, direction: Direction) -> tuple[backbone.Backbone, str]:
        """Return the model for `direction`, and an id that includes its commit or the hash of its files."""
        # One model serves all variants of a language: opus-mt-en-zh writes both Chinese scripts.
        name = _fill_template(
            self.settings.model or _DEFAULT_MODEL_TEMPLATE, Direction(*(parse_tag(tag).language for tag in direction))
        )
        if name not in self._resolved:
            source = backbone.resolve_backbone(name, _MODEL_SETTING)
            model_id = (
                f"{name}@{source.commit}"
                if source.commit
                else compute_content_id(*compute_file_hashes(Path(name)).values())
            )
            self._resolved[name] = source, model_id
        return self._resolved[name]

    def _load_model(self, direction: Direction) -> tuple[Any, Any]:
        source = self._resolve_model(direction)[0]
        if source not in self._loaded:
            self._loaded.clear()
            model, tokenizer = backbone.load_generator(source, _MODEL_SETTING)
            self._loaded[source] = model.to(choose_device(self.settings.device)).eval(), tokenizer
        model, tokenizer = self._loaded[source]
        if not self.settings.prompt and model.config.model_type != "marian":
            raise InputError(
                f"{source.name} is not a Marian model, so it needs a prompt. Set paraphrase.prompt, such as "
                '"translate {source_name} to {target_name}: {text}".'
            )
        return model, tokenizer


def _fill_template(template: str, direction: Direction) -> str:
    for role, code in direction._asdict().items():
        name = langcodes.get(code).display_name() if f"{{{role}_name}}" in template else ""
        template = template.replace(f"{{{role}}}", code).replace(f"{{{role}_name}}", name)
    return template


def get_language_token(tokens: Sequence[str], target: str) -> str:
    """Return the prefix that selects `target` among a Marian model's language `tokens`, or "" if it has none."""
    if not tokens:
        return ""
    tag = parse_tag(target)
    language = langcodes.get(tag.language, normalize=False)
    script = tag.script or language.maximize().script
    names = [*_TOKEN_NAMES.get(tag.language, "").split(), tag.language]
    names += [language.to_alpha3()] if language.is_valid() else []
    variant_names = [f"{name}_{subtag}" for subtag in (tag.region, script) if subtag for name in names]
    for name in [*(_TOKEN_NAMES.get(target, "").split() if tag.region else []), *variant_names, *reversed(names)]:
        if f">>{name}<<" in tokens:
            return f">>{name}<< "
    raise InputError(f"The model has no language {target}. Put one of these in paraphrase.prompt: {' '.join(tokens)}")
