"""Unicode compatibility characters that are typographic variants of letters and digits."""

import re
import unicodedata

# Full NFKC would also rewrite characters with a meaning of their own (², ½, ™, º, ℝ, Thai's sara am) and split words.
_VARIANT = re.compile(
    "["
    "\u0132\u0133\u017f\u01c4-\u01cc\u01f1-\u01f3"  # Latin digraphs and the long s
    "\u2160-\u217f"  # Roman numerals
    "\ufb00-\ufdff\ufe70-\ufefc"  # Latin and Armenian ligatures, Hebrew and Arabic presentation forms
    "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f"  # Full-width Latin and half-width katakana
    "\U0001d400-\U0001d7ff"  # Mathematical bold, italic and script letters
    "]"
)


def expand_compatibility_forms(text: str) -> str:
    """Replace ligatures and other letter variants in `text` by ordinary letters. No word boundary changes."""
    return _VARIANT.sub(_expand_character, text)


def _expand_character(match: re.Match[str]) -> str:
    expansion = unicodedata.normalize("NFKC", match[0]).strip()
    # An honorific ligature expands to a phrase, which would add words that the author did not write.
    return expansion if match[0].isalnum() and " " not in expansion else match[0]
