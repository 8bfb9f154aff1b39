"""Removal of HTML, XML, BBCode, wiki and Markdown markup, terminal colour codes and Excel's control escapes."""

import html
import re
from itertools import count

_BLOCK_TAG = re.compile("blockquote|br|dd|div|dl|dt|h1|h2|h3|h4|h5|h6|hr|li|ol|p|table|td|th|tr|ul")
_INLINE_TAG = re.compile(
    "a|abbr|b|bdi|bdo|big|body|cite|code|dfn|em|font|html|i|img|ins|mark|q|small|span|strong|sub|sup|u|wbr"
)
_MARKUP_PREFILTER = re.compile(r"[<&\[]|\*\*|''|_x00")
# Excel writes a control character as _xHHHH_, and some converters leave the escape in the cell.
_EXCEL_CONTROL_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_TERMINAL_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Only entities that end in a semicolon: html.unescape alone also rewrites "R&D&copy".
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z\d]{1,31}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});|&nbsp\b")
_MAX_ESCAPE_DEPTH = 3
_INVISIBLE_ELEMENT = re.compile(r"<!--[^<>]*-->|<(script|style)\b[^<>]*>[^<]*</\1\s*>", re.IGNORECASE)
_TAG = re.compile(
    r"""<(?P<closing>/?)(?P<name>[A-Za-z][\w:-]*+)"""
    r"""(?P<attributes>(?:\s++[\w:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+)\s*+(?P<empty>/?)>"""
)
_SUPERSCRIPT_NUMBER = re.compile(r"<sup>\s*([0-9]+)\s*</sup>", re.IGNORECASE)
_SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LIST_ITEM = re.compile(r"<li\b[^<>]*>", re.IGNORECASE)
_PAIRED_MARKUP = (
    re.compile(r"\[(b|i|u|c|p|m|ex|trn|com|ref|color|url)(?:\d|[= ][^\[\]]*)?\](?P<text>[^\[\]]*)\[/\1\]"),
    re.compile(r"\[\[(?:[^\[\]|]*\|)?(?P<text>[^\W\d][^\[\]|]*)\]\]"),
    re.compile(r"(?<![\w'])('''|'')(?P<text>\w[^']*)\1(?!')"),
    re.compile(r"(?<![\w*])\*\*(?P<text>\w[^*]*)(?<! )\*\*(?!\*)"),
)


def strip_markup(cell: str) -> str:
    """Return the text of `cell`. Block tags become line breaks, and the items of an HTML list get numbers."""
    if not _MARKUP_PREFILTER.search(cell):
        return cell
    text = _TERMINAL_ESCAPE.sub("", _EXCEL_CONTROL_ESCAPE.sub(_decode_control_escape, cell))
    for _ in range(_MAX_ESCAPE_DEPTH):
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "<" in text:
        text = _strip_tags(text)
    for pattern in _PAIRED_MARKUP * 2:  # Twice, for nested markup.
        text = pattern.sub(r"\g<text>", text)
    if text == cell:
        return cell
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def _decode_control_escape(escape: re.Match[str]) -> str:
    """Return the escaped character if it is whitespace, and "" for any other control character."""
    character = chr(int(escape[1], 16))
    return character if character.isspace() else ""


def _strip_tags(text: str) -> str:
    """Remove tags from `text`, but keep other angle brackets: "x < y", or an unclosed placeholder such as "<sb>"."""
    text = _INVISIBLE_ELEMENT.sub("", text)
    text = _SUPERSCRIPT_NUMBER.sub(lambda match: match[1].translate(_SUPERSCRIPT_DIGITS), text)
    if len(_LIST_ITEM.findall(text)) > 1:
        numbers = count(1)
        text = _LIST_ITEM.sub(lambda _: f"\n{next(numbers)}. ", text)
    closed_names = {tag["name"].lower() for tag in _TAG.finditer(text) if tag["closing"]}

    def replace_tag(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        if _BLOCK_TAG.fullmatch(name):
            return "\n"
        return (
            "" if _INLINE_TAG.fullmatch(name) or name in closed_names or tag["attributes"] or tag["empty"] else tag[0]
        )

    return _TAG.sub(replace_tag, text)
