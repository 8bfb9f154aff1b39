"""Removal of URL credentials from message text."""

import re

_MASK = "***"
# A password may contain an unencoded @, / or #, so the match extends to the last @ before the query.
_USER_INFO = re.compile(r"(?<=://)(?:[^\s/?#:]*:(?!\d+(?:/|$)|:\w+:[/:])(?:(?!\?[\w.%-]+=)\S){0,2000}|[^\s/?#]+)@")
# HTTP libraries also quote a URL without its scheme and host. Sentence punctuation after the URL is kept.
_QUERY = re.compile(r"(/[^\s/?#]*[?#])\S+?(?=[.,:;'\")]*(?:\s|$))")


def redact_urls(text: str) -> str:
    """Replace the user information, query and fragment of each URL in `text` with a mask."""

    def redact_word(word: re.Match[str]) -> str:
        is_url = "://" in word[0] or re.search(r"\?[\w.-]+=", word[0])
        return _QUERY.sub(rf"\1{_MASK}", _USER_INFO.sub(f"{_MASK}@", word[0])) if is_url else word[0]

    return re.sub(r"\S+", redact_word, text)
