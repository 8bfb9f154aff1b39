"""Matching of an English word to a lemma: spelling rules, then simplemma for irregular forms."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from wsd_core.languages.language import Fit
from wsd_core.languages.orthography import DEFAULT_ORTHOGRAPHY
from wsd_core.languages.other import get_dictionary_lemma, normalise

_SUFFIXES = {"NOUN": ("s",), "VERB": ("s", "ed", "ing"), "ADJ": ("er", "est"), "ADV": ("er", "est")}
_DOUBLING_ENDING = re.compile(r"(?:^|[^aeiou]|qu)[aeiou][bdfgklmnprstvz]$")
_ONE_SYLLABLE = re.compile(r"[^aeiouy]*(?:qu)?[aeiou][^aeiouy]")
_IRREGULAR_PLURAL = re.compile(r".*(?:s|men|ren|xen|ice|eet|eese|eeth|ple|ence|[aix]|ae|im)")
# simplemma has one lemma for each word, and these forms are also lemmas themselves.
_SHARED_FORM_LISTS = {
    "VERB": "abide:abode awake:awoken bear:bore,born bend:bent bid:bade,bidden bind:bound bite:bit break:broke "
    "cleave:cleft,clove dive:dove drink:drunk fall:fell feel:felt find:found gild:gilt gird:girt go:gone "
    "grind:ground heave:hove leave:left lie:lay light:lit melt:molten rend:rent rewind:rewound ring:rung rise:rose "
    "see:saw shake:shook shoot:shot sink:sunken slay:slew smell:smelt speak:spoke spell:spelt spit:spat steal:stole "
    "swear:swore think:thought tread:trod underlie:underlay win:won wind:wound work:wrought",
    "NOUN": "datum:data medium:media person:people penny:pence die:dice",
    "ADJ": "bad:worse,worst good:better,best well:better,best far:farther,further,farthest,furthest "
    "little:less,least old:elder,eldest",
    "ADV": "badly:worse,worst well:better,best far:farther,further,farthest,furthest",
}
_SHARED_FORMS = {
    (lemma, pos): forms.split(",")
    for pos, entries in _SHARED_FORM_LISTS.items()
    for lemma, _, forms in (entry.partition(":") for entry in entries.split())
}
_ALL_SHARED_FORMS = frozenset(form for forms in _SHARED_FORMS.values() for form in forms)


def find_candidates(words: Sequence[str], lemma: str) -> list[int]:
    """Return a superset of the indices of the `words` that `match_form` accepts for `lemma`."""
    lemma = _fold_word(lemma)
    stem = lemma[:-2]  # No rule changes more of a lemma: "lie", "lying".
    return [
        index
        for index, (word, listed_lemma) in enumerate(map(_fold_and_lemmatise, words))
        if listed_lemma == lemma or word.startswith(stem) or word in _ALL_SHARED_FORMS
    ]


def match_form(word: str, lemma: str, pos: str) -> Fit:
    (word, listed_lemma), lemma = _fold_and_lemmatise(word), _fold_word(lemma)
    if word == lemma:
        return Fit.SURE
    if word in _get_regular_forms(lemma, pos):
        # The rules also make "bed" of "be" and "singed" of "sing", which the dictionary gives to other words.
        if word == lemma + "d" and listed_lemma == word:
            return Fit.NONE
        return Fit.POSSIBLE if word.endswith("inged") and listed_lemma == lemma + "e" else Fit.SURE
    if word in _get_shared_forms(lemma, pos):
        return Fit.SHARED
    if listed_lemma != lemma:
        return Fit.NONE
    # simplemma ignores parts of speech: it returns "cover" for "covering", which is not a form of the noun.
    if pos == "NOUN":
        return Fit.SURE if _IRREGULAR_PLURAL.fullmatch(word) else Fit.UNLIKELY
    return Fit.UNLIKELY if pos in ("ADJ", "ADV") and word.endswith(("ing", "ed", "s")) else Fit.SURE


def is_shared_verb_form(word: str, lemma: str) -> bool:
    """Return True if the folded `word` is a past form of the verb `lemma` and also a word in its own right."""
    return word in _SHARED_FORMS.get((lemma, "VERB"), ())


@lru_cache(maxsize=2**10)
def _fold_word(word: str) -> str:
    return DEFAULT_ORTHOGRAPHY.fold(normalise(word))


@cache
def _fold_and_lemmatise(word: str) -> tuple[str, str]:
    return (folded := DEFAULT_ORTHOGRAPHY.fold(normalise(word))), get_dictionary_lemma(folded, "en")


@lru_cache(maxsize=2**10)
def _get_shared_forms(lemma: str, pos: str) -> list[str]:
    forms = [
        form
        for listed_pos in _SHARED_FORM_LISTS
        if pos in (listed_pos, "")
        for form in _SHARED_FORMS.get((lemma, listed_pos), ())
    ]
    if pos in ("NOUN", ""):
        forms += {re.sub("fe?$", "ves", lemma), re.sub("(?<=[sx])is$", "es", lemma)}
    return forms


@lru_cache(maxsize=2**10)
def _get_regular_forms(lemma: str, pos: str) -> frozenset[str]:
    # Without a part of speech, -er is left out: it would make "runner" a form of "run".
    suffixes = _SUFFIXES.get(pos, _SUFFIXES["VERB"])
    return frozenset([lemma, *(stem + suffix for suffix in suffixes for stem in _get_stems(lemma, suffix))])


def _get_stems(lemma: str, suffix: str) -> list[str]:
    """Return the spellings of `lemma` before `suffix`."""
    if re.search("[^aeiou]y$", lemma) and suffix != "ing":
        return [lemma[:-1] + ("ie" if suffix == "s" else "i")]
    if suffix == "s":
        if lemma.endswith(("o", "ch")):
            return [lemma, lemma + "e"]
        return [lemma + "e" if lemma.endswith(("s", "x", "z", "sh")) else lemma]
    if suffix == "ing" and lemma.endswith("ie"):
        return [lemma[:-2] + "y"]
    if lemma.endswith("e"):
        return [lemma[:-1], lemma] if suffix == "ing" else [lemma[:-1]]
    if lemma.endswith("ic"):
        return [lemma + "k"]
    if _DOUBLING_ENDING.search(lemma):
        # In a longer word doubling depends on stress and dialect, which spelling does not show.
        return [lemma + lemma[-1]] if _ONE_SYLLABLE.fullmatch(lemma) else [lemma + lemma[-1], lemma]
    return [lemma]
