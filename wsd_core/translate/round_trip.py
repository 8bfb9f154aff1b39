"""Paraphrases by translation to a pivot language and back. Only distinct texts that are not cached are sent."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from wsd_core.datasets.rejects import Reason
from wsd_core.errors import BudgetError, InputError, TranslatorError
from wsd_core.hashing import compute_content_id
from wsd_core.progress import ProgressCallback, ignore_progress
from wsd_core.settings import ParaphraseSettings
from wsd_core.translate import validation
from wsd_core.translate.batches import split_oversized_text
from wsd_core.translate.budget import CharacterBudget
from wsd_core.translate.cache import Cache, ValidatingCache
from wsd_core.translate.failures import Failure
from wsd_core.translate.language_tags import add_serbian_script, parse_tag
from wsd_core.translate.rate_limit import RateLimiter
from wsd_core.translate.sender import Sender
from wsd_core.translate.sentences import join_sentences, split_sentences
from wsd_core.translate.translator import Direction, Translator

_MIN_TEXTS_TO_FAIL_RUN = 5
_MAX_EVICTED_TRANSLATIONS = 2
_EMPTY_TEXT = Failure(Reason.UNTRANSLATABLE, "the text is empty")
type TextsByDirection = Mapping[Direction, Collection[str]]
"""Texts, by the tags of their language and of their pivot."""


class Paraphrase(NamedTuple):
    text: str | None
    translation: str | None = None
    failure: Failure | None = None


type Paraphrases = Mapping[Direction, Mapping[str, Paraphrase]]


@dataclass(frozen=True)
class Cost:
    characters: int
    dollars: float
    estimated_characters: int = 0
    """The part of `characters` for back-translating uncached texts, estimated as the length of those texts."""
    over_budget: bool = False

    def __str__(self) -> str:
        price = "under USD 0.01" if self.dollars < 0.01 else f"USD {self.dollars:,.2f}"
        prefix = "about " if self.estimated_characters else ""
        return f"{prefix}{self.characters:,} characters" + (f" ({price})" if self.dollars else "")


def list_directions(tag: str, settings: ParaphraseSettings) -> list[Direction]:
    """Return the direction from the language `tag` to each pivot."""
    pivots = settings.via or ("es" if parse_tag(tag).language == "en" else "en",)
    if pivot := next((pivot for pivot in pivots if is_same_language(tag, pivot)), None):
        raise InputError(f"The text is in {tag}, so it cannot go via {pivot}. Choose another pivot.")
    return [Direction(tag, pivot) for pivot in pivots]


def is_same_language(tag: str, pivot: str) -> bool:
    """Return False if `pivot` is another language than `tag`, or names another script or region of it."""
    parsed_tag, parsed_pivot = parse_tag(tag), parse_tag(pivot)
    return all(subtag in ("", other) for subtag, other in zip(parsed_pivot, parsed_tag, strict=True))


def hash_paraphrases(paraphrases: Paraphrases) -> str:
    """Return a digest of each text's paraphrase or reject reason."""
    return compute_content_id(
        *(
            (*direction, text, result.text, result.failure and result.failure.reason.value)
            for direction, by_text in sorted(paraphrases.items())
            for text, result in sorted(by_text.items())
        )
    )


class RoundTrips:
    def __init__(
        self, translator: Translator, cache: Cache, log_callback: Callable[[str], None] = lambda message: None
    ) -> None:
        self.retryable_count = 0
        """How many results of `paraphrase` a later run must request again, since the service may have caused them."""
        self._translator, self._cache = translator, cache
        self._budget = CharacterBudget(translator.settings.max_characters)
        self._rate_limiter = RateLimiter(translator, log_callback)
        # No unit of size counts a character as more than 4.
        self._max_unsplit_length = translator.limits.size // 4 - 1
        self._validating_caches: dict[Direction, ValidatingCache] = {}

    @property
    def spent(self) -> Cost:
        return self._compute_cost(self._budget.spent_characters)

    @property
    def requests(self) -> int:
        return self._rate_limiter.request_count

    def get_models(self, texts_by_direction: TextsByDirection) -> dict[str, str]:
        """Return the model of each direction that is used, by that direction in the translator's codes."""
        directions = (
            cache.service_direction
            for direction, texts in texts_by_direction.items()
            for cache in self._open_caches(direction, texts)
        )
        return {str(direction): self._translator.get_model_id(direction) for direction in directions}

    @property
    def endpoint_id(self) -> str:
        return self._translator.endpoint_id

    def estimate(self, texts_by_direction: TextsByDirection) -> Cost:
        """Return what `paraphrase` would still have to pay for. Nothing is sent."""
        exact_count = estimated_count = 0
        for direction, texts in texts_by_direction.items():
            forward_cache, back_cache = self._open_caches(direction, texts)
            pieces, translations, missing = self._look_up(texts, forward_cache)
            missing_back = self._look_up(_join_pieces(pieces, translations).values(), back_cache)[2]
            estimated_count += sum(map(self._translator.count_characters, missing))
            exact_count += sum(map(self._translator.count_characters, [*missing, *missing_back]))
        return self._compute_cost(exact_count + estimated_count, estimated_count)

    def paraphrase(
        self,
        texts_by_direction: TextsByDirection,
        progress: Callable[[Direction], ProgressCallback] = lambda direction: ignore_progress,
    ) -> Paraphrases:
        budget = self._translator.settings.max_characters
        if budget is not None and (cost := self.estimate(texts_by_direction)).over_budget:
            raise BudgetError(
                f"Still to pay for: {cost}. paraphrase.max_characters is {budget:,}, so nothing was sent."
            )
        self.get_models(texts_by_direction)  # Report a missing model or language before anything is paid for.
        return {
            direction: self._paraphrase_via_pivot(texts, direction, progress)
            for direction, texts in texts_by_direction.items()
        }

    def _paraphrase_via_pivot(
        self, texts: Collection[str], direction: Direction, progress: Callable[[Direction], ProgressCallback]
    ) -> dict[str, Paraphrase]:
        forward_cache, back_cache = self._open_caches(direction, texts)
        translations, failures = self._translate(texts, forward_cache, progress(direction))
        back_translations, back_failures = self._translate(translations.values(), back_cache, progress(direction.back))
        paraphrases = {text: Paraphrase(None, None, failure) for text, failure in failures.items()}
        echoed = {text for text, failure in back_failures.items() if failure is validation.UNCHANGED}
        cached_echoes = set()
        for text, translation in translations.items():
            paraphrase = back_translations.get(translation)
            if paraphrase is None:
                failure: Failure | None = back_failures[translation]
            else:
                failure = validation.check_round_trip(text, translation, paraphrase, forward_cache.source_language)
                if failure is validation.WRONG_LANGUAGE and validation.is_unchanged(translation, paraphrase):
                    cached_echoes.add(paraphrase)  # It was short enough to be cached as its own translation.
                    failure = validation.UNCHANGED
            if failure is validation.UNCHANGED:
                failure = validation.WRONG_LANGUAGE._replace(is_transient=True)
            paraphrases[text] = Paraphrase(None if failure else paraphrase, translation, failure)
        if cached_echoes:
            back_cache.evict(cached_echoes)
        # An error text that too few texts received to look constant shows here, by coming back unchanged.
        if 0 < len(echoed) <= _MAX_EVICTED_TRANSLATIONS:
            forward_cache.evict(echoed)
        self.retryable_count += sum(failure.is_transient for _, _, failure in paraphrases.values() if failure)
        self.retryable_count += len(forward_cache.unconfirmed) + len(back_cache.unconfirmed)
        if len(texts) >= _MIN_TEXTS_TO_FAIL_RUN and not back_translations:
            cause = next(iter((failures | back_failures).values())).message
            raise TranslatorError(f"None of the {len(texts):,} texts came back from {direction.target}: {cause}.")
        return paraphrases

    def _translate(
        self, texts: Iterable[str], cache: ValidatingCache, progress: ProgressCallback
    ) -> tuple[dict[str, str], dict[str, Failure]]:
        """Return the translations of `texts`, and the failure of each text that has none."""
        pieces, translations, missing = self._look_up(texts, cache)
        sender = Sender(self._translator, cache.service_direction, self._budget, self._rate_limiter, cache.add)
        if missing:
            sender.send(list(missing), progress)
            # Read the cache again, so that two runs that raced for a text continue with the same translation.
            translations = cache.find(translations.keys() | missing)
        joined, piece_failures = _join_pieces(pieces, translations), cache.failures | sender.failures
        failures = {}
        for text in sorted(pieces.keys() - joined.keys()):
            # A piece without a recorded failure was cached, and then evicted as a constant response.
            causes = [
                piece_failures.get(piece, validation.ERROR_TEXT) for piece in pieces[text] if piece not in translations
            ]
            failures[text] = max(causes, key=lambda failure: failure.is_transient, default=_EMPTY_TEXT)
        return joined, failures

    def _look_up(
        self, texts: Iterable[str], cache: ValidatingCache
    ) -> tuple[dict[str, list[str]], dict[str, str], set[str]]:
        """Return the pieces of each text, the cached translations of pieces, and the pieces without one."""
        pieces = {text: self._split_text(text, cache.source_language) for text in texts}
        translations = cache.find(pieces.keys() | {piece for parts in pieces.values() for piece in parts})
        # A text that was cached whole, under other limits or by an earlier release, is not requested in pieces.
        pieces |= {text: [text] for text in pieces.keys() & translations.keys()}
        return pieces, translations, {piece for parts in pieces.values() for piece in parts} - translations.keys()

    def _split_text(self, text: str, language: str) -> list[str]:
        if not text.strip():
            return []
        parts = split_sentences(text, language) if self._translator.TRANSLATES_ONE_SENTENCE else [text]
        if len(text) < self._max_unsplit_length:
            return parts
        return [piece for part in parts for piece in split_oversized_text(part, self._translator)]

    def _open_caches(self, direction: Direction, texts: Collection[str]) -> tuple[ValidatingCache, ValidatingCache]:
        """Return the caches to the pivot and back."""
        forward = direction._replace(source=add_serbian_script(direction.source, texts))
        for leg in (forward, forward.back):
            if leg not in self._validating_caches:
                self._validating_caches[leg] = ValidatingCache(self._cache, self._translator, leg)
        return self._validating_caches[forward], self._validating_caches[forward.back]

    def _compute_cost(self, character_count: int, estimated_count: int = 0) -> Cost:
        price, budget = self._translator.settings.price_per_million, self._translator.settings.max_characters
        dollars = character_count * (self._translator.PRICE_PER_MILLION if price is None else price) / 1e6
        return Cost(character_count, dollars, estimated_count, budget is not None and character_count > budget)


def _join_pieces(pieces: dict[str, list[str]], translations: dict[str, str]) -> dict[str, str]:
    """Return the translation of each text whose pieces all have one."""
    return {
        text: join_sentences(map(translations.__getitem__, parts))
        for text, parts in pieces.items()
        if parts and all(map(translations.__contains__, parts))
    }
