"""Reflexive pronouns, determiners and subject pronouns of the languages that use simplemma."""

import re
from collections.abc import Iterator

from wsd_core.languages.language import Candidate, Fit, Sentence

# The pronoun that a headword cites, and the forms that it takes in a sentence.
_REFLEXIVES = {
    "de": ("sich", "sich mich dich uns euch mir dir"),
    "nl": ("zich", "zich me mij je ons u"),
    "fr": ("se|s", "se s me m te t nous vous toi"),
    "sv": ("sig", "sig mig dig oss er"),
    "da": ("sig", "sig mig dig os jer"),
    "nb": ("seg", "seg meg deg oss dere"),
    "pl": ("się", "się"),
    "cs": ("se|si", "se si ses sis"),
}
_MAX_REFLEXIVE_DISTANCE = 12
# Articles that are also object pronouns, such as the French "la", are left out.
_DETERMINERS = {
    "fr": "un une des du au aux cet cette ces mon ma mes ton ta tes son sa ses notre votre nos vos leurs chaque",
    "es": "el un del al mi mis tu tus su sus cada",
    "it": "il un una i del dello della dei degli delle al alla nel nella sul sulla ogni",
    "pt": "um uma do da dos das no na nas pelo pela meu minha seu sua cada",
}
_SUBJECT_PRONOUNS = {"fr": "je j tu il ils on ne n", "es": "yo tú", "it": "io tu", "pt": "eu tu"}
_INFINITIVE_OR_PARTICIPLE = re.compile(r".*(?:[aei]re?|[ai]d[oa]s?|[aiu]t[oaie])")


def strip_reflexive(code: str, lemma: str) -> Iterator[str]:
    """Yield the verb of a reflexive headword: "freuen" for "sich freuen"."""
    words = re.split("[ '’]+", lemma)
    if code in _REFLEXIVES and len(words) == 2:
        verbs = [word for word in words if not re.fullmatch(_REFLEXIVES[code][0], word.lower())]
        yield from verbs if len(verbs) == 1 else ()


def check_reflexive(code: str, sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote the verb of a reflexive headword if the sentence has no reflexive pronoun near it."""
    if len(candidate.variant) > 1 or not any(strip_reflexive(code, " ".join(candidate.lemma))):
        return candidate
    nearby = sentence.folded[
        max(0, candidate.first - _MAX_REFLEXIVE_DISTANCE) : candidate.end + _MAX_REFLEXIVE_DISTANCE
    ]
    return candidate if set(_REFLEXIVES[code][1].split()).intersection(nearby) else candidate.cap_fit(Fit.UNLIKELY)


def check_previous_word(code: str, sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote a finite verb after a determiner ("une porte"), and a noun after a subject pronoun ("il porte")."""
    previous = sentence.get_previous_word(candidate.first)
    if code not in _DETERMINERS or not previous:
        return candidate
    if candidate.pos == "VERB" and previous in _DETERMINERS[code].split():
        is_rival = code == "fr" or not _INFINITIVE_OR_PARTICIPLE.fullmatch(sentence.folded[candidate.first])
    else:
        is_inverted = candidate.first > 1 and "-" in sentence.get_separator(candidate.first - 1)
        is_rival = candidate.pos == "NOUN" and previous in _SUBJECT_PRONOUNS[code].split() and not is_inverted
    return candidate.cap_fit(Fit.UNLIKELY) if is_rival else candidate
