"""Escaping of untrusted text, such as a source's name or licence, for terminals and Markdown."""

import re

# C0 and C1 controls, Unicode's line separators, and the overrides that reverse the display order of what follows.
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e]")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;"}
_ADDRESS_CHARACTER = r"[^\s<>()\[\]`|\\]"
_MARKDOWN_SYNTAX = re.compile(
    # Renderers turn a bare URL or e-mail address into a link even if it is escaped, but not in a code span.
    rf"(?P<address>(?:https?://|ftp://|www\.|(?<![\w.+-])[\w.+-]++@){_ADDRESS_CHARACTER}++)"
    r"|(?P<list_number>^\d++)?(?P<mark>(?(list_number)[.)](?= |$)|(?:^[-+=]|[&<>`\\*_\[\]|~#$]|(?<=\])\()))",
    re.IGNORECASE,
)


def replace_control_characters(text: str) -> str:
    """Return `text` with a space for each control character, including line breaks and the terminal's escape."""
    return _CONTROL_CHARACTER.sub(" ", text)


def escape_markdown(text: str) -> str:
    """Return one line of Markdown that renders as `text`, with no HTML, formatting or link."""
    return _MARKDOWN_SYNTAX.sub(_escape_match, replace_control_characters(text).strip())


def _escape_match(match: re.Match[str]) -> str:
    if match["address"]:
        return f"`{match['address']}`"
    return (match["list_number"] or "") + _ENTITIES.get(match["mark"], f"\\{match['mark']}")
