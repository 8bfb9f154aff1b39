"""Language tags as users write them. Each translator maps a parsed tag to its own code."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

lazy import langcodes

from wsd_core.errors import InputError
from wsd_core.languages import parse_language_code

# Languages that share the internal code hbs, and that services distinguish.
_SERBO_CROATIAN = {"hr": "hr", "hrv": "hr", "sr": "sr", "srp": "sr", "bs": "bs", "bos": "bs"}
_ALIASES = {"cmn": "zh", "pes": "fa", "swh": "sw", "tl": "tl", "tgl": "tl", "fil": "tl", "sh": "hbs", "hbs": "hbs"}
_TRADITIONAL_CHINESE_REGIONS = ("TW", "HK", "MO")
_CYRILLIC_LETTER, _LATIN_LETTER = re.compile("[\u0400-\u04ff]"), re.compile("[A-Za-z]")
_SCRIPT_SAMPLE_SIZE = 1_000


class LanguageTag(NamedTuple):
    language: str
    """The ISO 639-1 code, or the three-letter code of a language that has none."""
    script: str = ""
    region: str = ""

    def __str__(self) -> str:
        return "-".join(filter(None, self))

    def look_up_code(self, codes: Mapping[str, str]) -> str:
        """Return the entry of `codes` for this language with its script, with its region, or alone; else `language`."""
        if self.language == "hbs" and "hbs" not in codes:
            raise InputError(
                "The translator has no code for hbs, which covers Croatian, Serbian and Bosnian. "
                "Use hr, sr or bs in --language, paraphrase.language or paraphrase.via."
            )
        keys = (f"{self.language}-{self.script}", f"{self.language}-{self.region}", self.language)
        return next((codes[key] for key in keys if key in codes), self.language)


def parse_tag(tag: str) -> LanguageTag:
    """Parse a tag such as "hrv", "zh_TW" or "pt-pt". A Chinese region implies its script."""
    name, *subtags = re.split("[-_]", tag.strip().lower())
    code = _SERBO_CROATIAN.get(name) or _ALIASES.get(name) or parse_language_code(name)
    if code not in _ALIASES.values():
        code = langcodes.get(code).language or code
    script = next((subtag.title() for subtag in subtags if len(subtag) == 4 and subtag.isalpha()), "")
    region = next((subtag.upper() for subtag in subtags if len(subtag) == 2 or subtag.isdigit()), "")
    if code == "zh" and region and not script:
        script = "Hant" if region in _TRADITIONAL_CHINESE_REGIONS else "Hans"
    return LanguageTag(code, script, region)


def add_serbian_script(tag: str, texts: Iterable[str]) -> str:
    """Return `tag` with the script of `texts` if it is Serbian without one, so that paraphrases keep that script."""
    parsed = parse_tag(tag)
    if parsed.language != "sr" or parsed.script:
        return tag
    sample = "".join(islice(sorted(texts), _SCRIPT_SAMPLE_SIZE))
    is_cyrillic = len(_CYRILLIC_LETTER.findall(sample)) > len(_LATIN_LETTER.findall(sample))
    return str(parsed._replace(script="Cyrl" if is_cyrillic else "Latn"))


def select_tag(code: str, *tags: str | None) -> str:
    """Return the first of `tags` that names the language with the internal `code`, or else `code`."""
    return next((tag for tag in tags if tag and parse_language_code(tag) == parse_language_code(code)), code)
