"""Microsoft's Azure AI Translator, version 3.0, which Lotus used."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from wsd_core.errors import InputError, TranslatorError
from wsd_core.translate.language_tags import LanguageTag
from wsd_core.translate.service import Service
from wsd_core.translate.translator import VENDOR_ENDPOINT_ID, Direction, Limits

_REGION_VARIABLE = "AZURE_TRANSLATOR_REGION"
_LANGUAGE_ERROR_CODES = ("400019", "400023", "400035", "400036")
_QUOTA_ERROR_CODE = "403001"
_CLOUD_DOMAINS = (".microsofttranslator.com", ".cognitiveservices.azure.com", ".api.cognitive.microsoft.com")
# Where Azure's "Language support" page differs from the ISO 639 code of a tag.
_LANGUAGE_CODES = {
    "zh-Hant": "zh-Hant",
    "zh": "zh-Hans",
    "sr-Cyrl": "sr-Cyrl",
    "sr": "sr-Latn",
    "mn-Mong": "mn-Mong",
    "mn": "mn-Cyrl",
    "iu-Latn": "iu-Latn",
    "tlh-Piqd": "tlh-Piqd",
    "tlh": "tlh-Latn",
    "ku-Latn": "kmr",
    "pt-PT": "pt-pt",
    "fr-CA": "fr-ca",
    "fa-AF": "prs",
    "ckb": "ku",
    "hmn": "mww",
    "kok": "gom",
    "lg": "lug",
    "ny": "nya",
    "rn": "run",
    "tl": "fil",
}


class Azure(Service):
    ENDPOINT = "https://api.cognitive.microsofttranslator.com"
    KEY_VARIABLE = "AZURE_TRANSLATOR_KEY"
    LIMITS = Limits(texts=1_000, size=50_000, at_once=4)
    PRICE_PER_MILLION = 10.0
    MIN_CHARACTERS_PER_MINUTE = 33_300

    @property
    def limits(self) -> Limits:
        """Unless the settings give a size or a quota, a request fits one minute of the free tier."""
        limits = super().limits
        if self.settings.batch_characters or self.settings.characters_per_hour:
            return limits
        return limits._replace(size=self.MIN_CHARACTERS_PER_MINUTE)

    @property
    def endpoint_id(self) -> str:
        is_cloud = str(urlsplit(self.url).hostname).endswith(_CLOUD_DOMAINS)
        return VENDOR_ENDPOINT_ID if is_cloud else super().endpoint_id

    def get_language_code(self, tag: LanguageTag) -> str:
        return tag.look_up_code(_LANGUAGE_CODES)

    def get_model_id(self, direction: Direction) -> str:
        return self.settings.model or "general"

    def count_characters(self, text: str) -> int:
        """Return the number of UTF-16 code units in `text`, which is what Azure bills."""
        return len(text.encode("utf-16-le")) // 2

    def request(self, texts: Sequence[str], direction: Direction) -> dict[str, Any]:
        if not self.key:
            raise InputError(f"Azure needs a key. Set {self.KEY_VARIABLE}, or paraphrase.secret to a Secret block.")
        headers = {"Ocp-Apim-Subscription-Key": self.key, "Content-Type": "application/json; charset=UTF-8"}
        if region := os.environ.get(_REGION_VARIABLE, "").strip():
            headers["Ocp-Apim-Subscription-Region"] = region
        query = {"api-version": "3.0", "from": direction.source, "to": direction.target}
        query |= {"category": self.settings.model} if self.settings.model else {}
        return {"params": query, "headers": headers, "json": [{"Text": text} for text in texts]}

    def translations(self, body: Any) -> list[object]:
        return [item["translations"][0]["text"] for item in body]

    def complaint(self, body: Any) -> str:
        return f"{body['error']['code']}: {body['error']['message']}"

    def raise_if_fatal(self, status: int, message: str) -> None:
        if status == 401:
            raise InputError(f"Azure refused the key: {message}. Check {self.key_origin} and {_REGION_VARIABLE}.")
        if message.startswith(_QUOTA_ERROR_CODE):
            raise TranslatorError(f"Azure's quota is spent: {message}.")
        if message.startswith(_LANGUAGE_ERROR_CODES):
            raise InputError(f"Azure does not translate between these languages: {message}.")
        super().raise_if_fatal(status, message)
