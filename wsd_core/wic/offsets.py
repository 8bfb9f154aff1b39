"""Checking a user's target offsets against the lemma, and correcting those that count other units than code points."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from wsd_core.align.combine import Alignment, Verdict, align
from wsd_core.languages.language import Language, Token
from wsd_core.wic.uses import Spans, validate_spans

_UNSEGMENTED_LANGUAGES = ("zh", "ja", "th", "lo", "km", "my")
# JavaScript and Java count UTF-16 code units. Go, Rust and C count UTF-8 bytes.
_BYTES_PER_UNIT = {"utf-16-le": 2, "utf-8": 1}


@dataclass(frozen=True)
class SpanResolver:
    """Interprets the offsets of one use of `lemma` in `context`."""

    lemma: str
    context: str
    language: Language
    pos: str = ""
    forms: str = ""
    """The lemma's irregular forms, separated by "|"."""

    def correct_offsets(self, spans: Spans) -> Spans:
        """Return `spans` as code-point offsets of the lemma, or unchanged if no interpretation selects the lemma.

        Code points take precedence over UTF-16 units and UTF-8 bytes. Failing those, a span that cuts through the
        lemma and a neighbouring word is narrowed to the lemma.
        """
        valid = [candidate for candidate in (spans, *self._convert_units(spans)) if self._is_valid(candidate)]
        if valid == [spans] and self._is_on_word_boundaries(spans):
            return spans
        if exact := next(filter(self._selects_lemma, valid), None):
            return exact
        if spans in valid and len(spans) == 1 and self._cuts_across_words(spans):
            [(start, end)] = self.widen_spans(spans)
            alignment = self._align(self.context[start:end])
            if alignment.accepted and alignment.start is not None and alignment.end is not None:
                return ((start + alignment.start, start + alignment.end),)
        return spans

    def widen_spans(self, spans: Spans) -> Spans:
        """Extend `spans` to the words that they touch, which absorbs 1-based offsets and inclusive ends."""
        if self.language.code in _UNSEGMENTED_LANGUAGES:
            return spans
        widened = list[tuple[int, int]]()
        for span in spans:
            previous_end = widened[-1][1] if widened else 0
            if tokens := [token for token in self._get_touched_tokens(span) if token.start >= previous_end]:
                widened.append((tokens[0].start, tokens[-1].end))
        return tuple(widened)

    def misses_lemma(self, spans: Spans) -> bool:
        """Return True if there is evidence that `spans` do not select the target.

        A word that the aligner does not recognise is accepted, since it may be an irregular form or a translation.
        """
        widened = self.widen_spans(spans)
        if not widened:
            return True
        if self._is_lemma_form(self._get_text(widened)):
            return False
        if self.language.code in _UNSEGMENTED_LANGUAGES:
            return self.lemma in self.context and self.lemma not in self._get_text(spans)
        if not self._is_on_word_boundaries(spans):
            alternatives = filter(self._is_on_word_boundaries, self._convert_units(spans))
            if self._cuts_across_words(spans) or any(alternative != widened for alternative in alternatives):
                return True
        alignment = self._align(self.context)
        if alignment.verdict not in (Verdict.ACCEPTED, Verdict.SEVERAL):
            return False
        overlaps_alignment = any(
            start < (alignment.end or 0) and end > (alignment.start or 0) for start, end in widened
        )
        return not overlaps_alignment and self._align(self._get_text(widened)).verdict is Verdict.NOT_FOUND

    def is_misplaced(self, spans: Spans) -> bool:
        """Return True if `spans`, neither corrected nor widened, miss the lemma or select only a part of it."""
        text = self._get_text(spans)
        if text.casefold() == self.lemma.casefold():
            return False
        if self.misses_lemma(spans) or self.correct_offsets(spans) != spans:
            return True
        widened_text = self._get_text(self.widen_spans(spans))
        return text != widened_text and self._align(widened_text).accepted and not self._align(text).accepted

    @cached_property
    def _tokens(self) -> list[Token]:
        return self.language.tokenise(self.context)

    def _get_touched_tokens(self, span: tuple[int, int]) -> list[Token]:
        return [token for token in self._tokens if token.start < span[1] and token.end > span[0]]

    def _get_text(self, spans: Spans) -> str:
        return " ".join(self.context[start:end] for start, end in spans)

    def _align(self, text: str) -> Alignment:
        return align(self.lemma, text, self.language, pos=self.pos, forms=self.forms)

    def _convert_units(self, spans: Spans) -> Iterator[Spans]:
        """Yield each different result of reading `spans` as offsets into an encoding of the context."""
        for encoding, unit_size in () if self.context.isascii() else _BYTES_PER_UNIT.items():
            with suppress(UnicodeError):  # The offset is inside a character.
                data = self.context.encode(encoding)
                if spans[0][0] >= 0 and spans[-1][1] * unit_size <= len(data):
                    offsets = [len(data[: offset * unit_size].decode(encoding)) for span in spans for offset in span]
                    if (converted := tuple(zip(offsets[::2], offsets[1::2], strict=True))) != spans:
                        yield converted

    def _is_valid(self, spans: Spans) -> bool:
        try:
            validate_spans(spans, self.context)
        except ValueError:
            return False
        return True

    def _is_on_word_boundaries(self, spans: Spans) -> bool:
        return self.widen_spans(spans) == spans

    def _cuts_across_words(self, spans: Spans) -> bool:
        """Return True if a span touches several words, and starts or ends inside one."""
        if self.language.code in _UNSEGMENTED_LANGUAGES:
            return False
        touched = ((span, self._get_touched_tokens(span)) for span in spans)
        return any(
            len(tokens) > 1 and (tokens[0].start < start or end < tokens[-1].end) for (start, end), tokens in touched
        )

    def _is_lemma_form(self, text: str, *, allows_doubt: bool = True) -> bool:
        """Return True if all of `text`, and not just one of its words, is a form of the lemma."""
        alignment = self._align(text)
        is_match = alignment.accepted or (allows_doubt and alignment.verdict is Verdict.DOUBTFUL)
        return is_match and (alignment.start, alignment.end) == (0, len(text))

    def _selects_lemma(self, spans: Spans) -> bool:
        # A part of a word counts only if it is an accepted form, as when the offsets leave out a clitic.
        return self._is_lemma_form(self._get_text(spans), allows_doubt=self._is_on_word_boundaries(spans))
