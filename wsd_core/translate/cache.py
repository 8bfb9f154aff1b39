"""The interface of the translation cache, and the validation of what enters and leaves it."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import NamedTuple, Protocol

from wsd_core.errors import TranslatorDownError
from wsd_core.languages import parse_language_code
from wsd_core.translate import validation
from wsd_core.translate.failures import Failure
from wsd_core.translate.language_tags import parse_tag
from wsd_core.translate.translator import Direction, Translator

_MAX_CONSECUTIVE_ERROR_TEXTS = 200


class CachePartition(NamedTuple):
    """Everything except the text that determines a translation."""

    translator: str
    model: str
    direction: Direction
    """In the translator's own language codes."""
    endpoint_id: str = ""
    """Empty for a local model, and for all partitions that glossflow 0.5.0 wrote."""


class CachedTranslation(NamedTuple):
    text: str
    translation: str
    written: int
    """In nanoseconds. Equal for the translations of one response."""


class Cache(Protocol):
    """All methods are called from several threads."""

    def find(
        self, partition: CachePartition, texts: Collection[str], legacy_directions: Sequence[Direction] = ()
    ) -> list[CachedTranslation]:
        """Return the rows of `texts`, oldest first, and the rows that validation compares them with.

        Those are the rows with the same translation, or from the same response.
        `legacy_directions` name the partitions of glossflow 0.5.0 that hold translations of the same direction.
        """

    def add(self, partition: CachePartition, translations: dict[str, str]) -> None: ...

    def evict(self, partition: CachePartition, translations: Collection[str]) -> None:
        """Hide the existing rows that have one of `translations`."""


class ValidatingCache:
    """The valid translations of one direction. `failures` holds the texts whose new translation was invalid."""

    def __init__(self, cache: Cache, translator: Translator, direction: Direction) -> None:
        self.failures: dict[str, Failure] = {}
        self.unconfirmed: dict[str, str] = {}
        """Translations that are used but not cached, because their whole response was unchanged."""
        self.source_language, self._target_language = (parse_tag(tag).language for tag in direction)
        self.service_direction = translator.get_service_direction(direction)
        self._cache, self._translator, self._lock = cache, translator, threading.Lock()
        self._partition = CachePartition(
            translator.settings.translator,
            translator.get_model_id(self.service_direction),
            self.service_direction,
            translator.endpoint_id,
        )
        self._legacy_directions = _list_legacy_directions(translator, direction)
        self._checked: dict[tuple[str, str], Failure | None] = {}
        self._seen_texts: set[str] = set()
        self._sources: dict[str, set[str]] = defaultdict(set)
        self._constant_responses: set[str] = set()
        self._consecutive_error_count = 0

    def find(self, texts: Collection[str]) -> dict[str, str]:
        """Return the oldest valid translation of each of `texts` that has one."""
        rows = [
            row._replace(translation=validation.unescape_entities(row.text, row.translation))
            for row in self._cache.find(self._partition, texts, self._legacy_directions)
        ]
        self._detect_constant_responses((text, translation) for text, translation, _ in rows)
        changed_responses = {row.written for row in rows if not validation.is_unchanged(row.text, row.translation)}
        translations: dict[str, str] = {}
        for text, translation, written in rows:
            if text in texts and written in changed_responses and not self._check(text, translation):
                translations.setdefault(text, translation)
        return {text: translation for text, translation in self.unconfirmed.items() if text in texts} | translations

    def add(self, response: dict[str, str]) -> None:
        """Cache the valid translations of one `response`, and record the others in `failures`."""
        response = {text: validation.unescape_entities(text, translation) for text, translation in response.items()}
        with self._lock:
            new_constants = self._detect_constant_responses(response.items())
            valid = {}
            for text, translation in response.items():
                if failure := self._check(text, translation):
                    self.failures[text] = failure
                else:
                    valid[text] = translation
                is_error = failure is validation.ERROR_TEXT
                self._consecutive_error_count = self._consecutive_error_count + 1 if is_error else 0
        if new_constants:  # Earlier responses may have put them in the cache.
            self.evict(new_constants)
        if all(validation.is_unchanged(text, translation) for text, translation in valid.items()):
            # "taxi" may be a correct translation of "taxi", but nothing shows that the service translates at all.
            self.unconfirmed |= valid
        else:
            self._cache.add(self._partition, valid)
        if self._consecutive_error_count >= _MAX_CONSECUTIVE_ERROR_TEXTS:
            raise TranslatorDownError(
                f"{self._translator.display_name} returned an error text with HTTP 200 for "
                f"{self._consecutive_error_count:,} texts in a row. Check its quota, and paraphrase.endpoint."
            )

    def evict(self, translations: Collection[str]) -> None:
        self._cache.evict(self._partition, translations)

    def _check(self, text: str, translation: str) -> Failure | None:
        if translation in self._constant_responses:
            return validation.ERROR_TEXT
        if (text, translation) not in self._checked:
            failure = validation.check_translation(text, translation, self.source_language, self._target_language)
            self._checked[text, translation] = failure
        return self._checked[text, translation]

    def _detect_constant_responses(self, pairs: Iterable[tuple[str, str]]) -> set[str]:
        """Record pairs of text and translation, and return the translations that they newly expose as constant."""
        shared = set()
        for text, translation in pairs:
            self._seen_texts.add(text)
            sources = self._sources[translation]
            if text not in sources:
                sources.add(text)
                if len(sources) > 1:
                    shared.add(translation)
        new_constants = {
            translation
            for translation in shared - self._constant_responses
            if validation.is_constant_response(translation, self._sources[translation], len(self._seen_texts))
        }
        self._constant_responses |= new_constants
        return new_constants


def _list_legacy_directions(translator: Translator, direction: Direction) -> list[Direction]:
    """Return the spellings of `direction` that glossflow 0.5.0 sent, if they select the same languages.

    It sent the pivot as given and the text's internal code, so "pt" is no spelling of "pt-PT" for Azure.
    """
    spellings = [sorted({tag, parse_language_code(tag)} - {"hbs"} or {tag}) for tag in direction]
    service_direction = translator.get_service_direction(direction)
    candidates = (Direction(*codes) for codes in product(*spellings))
    return [candidate for candidate in candidates if translator.get_service_direction(candidate) == service_direction]
