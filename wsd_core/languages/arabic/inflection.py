"""Matching of an Arabic word to a lemma: rules for clitics and regular endings, then a lemmatiser."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from wsd_core.languages.arabic.affixes import (
    ARTICLE,
    FEMININE_ENDING,
    MASCULINE_ENDING,
    NOUN_PROCLITICS,
    PAST_FRAME,
    PRESENT_FRAME,
    PRONOUN,
    split_affixes,
)
from wsd_core.languages.arabic.frequency import get_frequency
from wsd_core.languages.arabic.irregular import get_irregular_stems
from wsd_core.languages.arabic.lemmatisers import Analysis, Lemmatiser, WordClass
from wsd_core.languages.arabic.spelling import (
    FATHA,
    KASRATAN,
    SHADDA,
    TANWIN,
    Word,
    has_spelling_conflict,
    has_tanwin,
    is_vocalised,
    parse_word,
)
from wsd_core.languages.arabic.syntax import is_function_word
from wsd_core.languages.language import Fit

_WEAK_LETTER = re.compile("[اويءؤئ]|ه$")
_SKELETON_FRAME = re.compile("ف?[بكلس]?ل?[تن]{0,2}_[تنهمك]*")
_SEATED_HAMZA = re.compile(f"[ؤئ](?={PRONOUN}$)")
_ALEF_BEFORE_PRONOUN = re.compile(f"ا(?={PRONOUN}$)")
_MAX_WORD_LENGTH = 30
_MIN_ADJECTIVE_SHARE = 0.01
_ALEF_AFTER_CLITICS = re.compile("([وف]?(?:[بك]?ال|لل|[بكلس])??)ا(?=..)")
_VERB_CLASSES = (WordClass.PAST, WordClass.VERB, WordClass.IMPERATIVE)


def match_form(lemmatiser: Lemmatiser, source_word: str, source_lemma: str, pos: str) -> Fit:
    word, lemma = parse_word(source_word), parse_word(source_lemma)
    pos = pos or infer_pos(lemma)
    fit_level = Fit.NONE
    if _could_match(word, lemma):
        fit_level = _match_verb(word, lemma) if pos == "VERB" else _match_nominal(lemmatiser, word, lemma, pos)
        if fit_level is Fit.NONE and (KASRATAN in lemma.marks[-1] or (pos == "ADJ" and is_defective(lemma))):
            fit_level = _match_nominal(lemmatiser, word, parse_word(source_lemma + "ي"), pos)
        # The lemmatiser takes milliseconds a word, so it sees only words that could match and that no rule settles.
        if fit_level is Fit.NONE or (fit_level < Fit.SURE and pos in ("VERB", "")):
            fit_level = max(
                fit_level, _match_analyses(lemmatiser, word, lemma, pos, only_verbs=fit_level is not Fit.NONE)
            )
    if fit_level < Fit.SHARED and pos != "VERB":
        fit_level = max(fit_level, _match_irregular_stem(lemmatiser, word, lemma, pos))
    if fit_level > Fit.UNLIKELY and (
        is_function_word(word, lemma, pos) or _is_distinct_lexeme(lemmatiser, word, lemma, pos)
    ):
        return Fit.UNLIKELY
    if fit_level is Fit.SURE and pos != "VERB" and lemma.folded.removesuffix("ه") not in word.folded:
        return Fit.SHARED if _has_verb_homograph(lemmatiser, word, lemma) else fit_level
    return fit_level


def _is_distinct_lexeme(lemmatiser: Lemmatiser, word: Word, lemma: Word, pos: str) -> bool:
    """Return True if `word` is a separate lexeme: سال is not سأل without its hamza, nor is مصري "my Egypt"."""
    if re.search(".[أإآ]", lemma.plain) and not re.search(".[أإآءؤئ]", word.plain):
        lemmas = {parse_word(analysis.lemma).plain for analysis in lemmatiser.analyse(word.plain)}
        return bool(lemmas) and not any(re.search(".[أإآ]", other) for other in lemmas)
    stem = lemma.folded.removesuffix("ه")
    may_be_possessive = (
        pos != "VERB" and word.plain.endswith("ي") and word.folded.endswith(stem + "ي") and len(stem) > 2
    )
    if may_be_possessive and not ARTICLE.match(word.folded):
        if word.marks[-1] or word.marks[-2]:
            return SHADDA in word.marks[-1] and not stem.endswith("ي")
        # The analyser derives such an adjective from any noun. A rare one yields to the construct plural: ممثلي.
        adjective_frequency = get_frequency(parse_word(lemma.plain.removesuffix("ة") + "ي"), "ADJ")
        if adjective_frequency < _MIN_ADJECTIVE_SHARE * get_frequency(lemma, "NOUN"):
            return False
        analyses = _get_compatible_analyses(lemmatiser, word, lemma)
        return any(
            analysis.word_class is WordClass.ADJECTIVE and analysis.lemma.endswith(f"ي{SHADDA}")
            for analysis in analyses
        )
    return False


def infer_pos(lemma: Word) -> str:
    """Return the part of speech that the spelling of `lemma` implies, or ""."""
    ending = "".join(lemma.marks[-1:])
    if lemma.plain.endswith("ة") or any(mark in ending for mark in TANWIN):
        return "NOUN"
    return "VERB" if FATHA in ending and not lemma.plain.endswith(("ون", "ين")) else ""


@lru_cache(maxsize=2**14)
def _get_skeleton(folded: str) -> str:
    """Return the letters of `folded` that no inflection drops, changes or doubles."""
    return "".join(letter for letter, _ in groupby(_WEAK_LETTER.sub("", folded)))


def _could_match(word: Word, lemma: Word) -> bool:
    """Return True for every regular form of `lemma`, and for few other words."""
    return len(word.plain) <= _MAX_WORD_LENGTH and any(
        _SKELETON_FRAME.fullmatch(f"{prefix}_{suffix}")
        for prefix, suffix in split_affixes(_get_skeleton(word.folded + "ا"), _get_skeleton(lemma.folded))
    )


def _split_word(word: Word, lemma: Word, stem: str) -> Iterator[tuple[str, str]]:
    """Yield each (prefix, suffix) of `stem` in `word`. Before a pronoun, a final ء takes a seat and ى becomes ا."""
    text = word.folded
    if lemma.plain.endswith(("ء", "ى")) and stem not in text:
        text = (_SEATED_HAMZA if stem[-1] == "ء" else _ALEF_BEFORE_PRONOUN).sub(stem[-1], text)
    return split_affixes(text, stem)


def _match_verb(word: Word, lemma: Word) -> Fit:
    """Match the forms that keep the letters of `lemma`. Vowels change, so a vocalised present is only POSSIBLE."""
    has_vowels = is_vocalised(word)
    for prefix, suffix in _split_word(word, lemma, lemma.folded):
        frame = f"{prefix}_{suffix}"
        is_past = PAST_FRAME.fullmatch(frame)
        # Before an object, a final ى is an alef: رآك. With a ya, it is the noun: رأيك.
        if is_past and lemma.plain.endswith("ى") and f"ي{suffix}" in word.plain and suffix.startswith(("ك", "ه")):
            continue
        if (
            word.plain.endswith("ة")
            or has_tanwin(word)
            or not (is_past or (len(lemma.plain) > 2 and PRESENT_FRAME.fullmatch(frame)))
        ):
            continue
        if len(lemma.plain) > 2 or frame == "_":
            if not has_spelling_conflict(word, lemma, len(prefix)):
                return Fit.SURE if is_past or not has_vowels else Fit.POSSIBLE
            return Fit.UNLIKELY
    return Fit.NONE


def _match_nominal(lemmatiser: Lemmatiser, word: Word, lemma: Word, pos: str) -> Fit:
    """Match `lemma` with clitics and a regular ending."""
    if word.folded == lemma.folded and word.plain[-1:] == lemma.plain[-1:]:
        return Fit.UNLIKELY if has_spelling_conflict(word, lemma) else Fit.SURE
    is_feminine = lemma.plain.endswith("ة")
    stem = lemma.folded[:-1] if is_feminine else lemma.folded
    best_fit = Fit.NONE
    for prefix, suffix in _split_word(word, lemma, stem) if len(stem) > 1 else ():
        # After the preposition ل, the article's ل and a stem's own are written as one: للغة.
        clitics = NOUN_PROCLITICS.fullmatch(prefix + "ل" if stem[0] == "ل" and prefix in ("ل", "ول", "فل") else prefix)
        masculine = not is_feminine and not word.plain.endswith("ة") and MASCULINE_ENDING.fullmatch(suffix)
        ending = masculine or FEMININE_ENDING.fullmatch(suffix)
        if not (clitics and ending) or (clitics["article"] and len(prefix) > 1 and _has_pronoun(ending, stem, prefix)):
            continue
        if has_spelling_conflict(word, lemma, len(prefix), len(stem)):
            fit_level = Fit.UNLIKELY
        elif not (masculine or is_feminine):
            fit_level = _match_feminine(lemmatiser, word, lemma, pos, is_plural=suffix.startswith("ات"))
        else:
            fit_level = Fit.SURE
        # A two-letter stem occurs by chance in unrelated words, as حر does in بحر.
        if (
            len(stem) > 2
            or ((is_feminine or pos == "ADJ") and word.plain.endswith("ة"))
            or (clitics["article"] and suffix in ("", "ه"))
        ):
            best_fit = max(best_fit, fit_level)
    return best_fit


def _has_pronoun(ending: re.Match[str], stem: str, prefix: str) -> bool:
    return bool(ending["pronoun"]) and not (stem[0] == "ل" and not prefix.endswith(("ال", "لل")))


def _match_feminine(lemmatiser: Lemmatiser, word: Word, lemma: Word, pos: str, *, is_plural: bool) -> Fit:
    """Match the ending ة or ات, which inflects an adjective but often derives a new noun: مكتب, مكتبة."""
    if pos == "ADJ":
        return Fit.SURE
    analyses = _get_compatible_analyses(lemmatiser, word, lemma)
    word_classes = {analysis.word_class for analysis in analyses if _has_same_lemma(analysis, lemma)}
    is_separate_noun = any(
        analysis.word_class is WordClass.NOUN and parse_word(analysis.lemma).folded == lemma.folded + "ه"
        for analysis in analyses
    )
    if is_plural:
        return Fit.POSSIBLE if is_separate_noun and word_classes <= {WordClass.ADJECTIVE} else Fit.SURE
    if lemma.plain.endswith("ي") or (WordClass.ADJECTIVE in word_classes and not is_separate_noun):
        return Fit.SURE
    return Fit.UNLIKELY if analyses else Fit.POSSIBLE


def _get_compatible_analyses(lemmatiser: Lemmatiser, word: Word, lemma: Word) -> list[Analysis]:
    """Return the analyses of `word` that agree with its diacritics."""
    analyses = [analysis for spelling in _get_spellings(word, lemma) for analysis in lemmatiser.analyse(spelling)]
    return [analysis for analysis in analyses if not _has_conflicting_analysis(word, parse_word(analysis.word))]


def _has_conflicting_analysis(word: Word, analysed_word: Word) -> bool:
    if word.folded != analysed_word.folded:
        return False
    # The case ending precedes a pronoun. The lemmatiser cannot determine it, so it is not compared.
    stem = re.sub(f"(?<=..){PRONOUN}$", "", word.folded)
    article = ARTICLE.match(word.folded)
    article_length = article.end() if article else 0
    analysed_stem = Word(analysed_word.plain[article_length:], "", analysed_word.marks[article_length:])
    return has_spelling_conflict(word, analysed_stem, article_length, len(stem) - article_length)


def _get_spellings(word: Word, lemma: Word) -> list[str]:
    """Return `word`, and its spellings with a hamza or final letter of `lemma` that the writer may have omitted."""
    spellings = [word.plain]
    if lemma.plain[0] in "أإآ" and (alef := _ALEF_AFTER_CLITICS.match(word.plain)):
        spellings.append(alef[1] + lemma.plain[0] + word.plain[alef.end() :])
    if "ءا" in word.plain[:-1]:  # As the Quran spells آ.
        spellings.append(word.plain.replace("ءا", "آ", 1))
    if lemma.plain[0] == "ا" and "إ" in word.plain:
        spellings.append(word.plain.replace("إ", "ا", 1))
    if lemma.plain.endswith("ى") and word.plain.endswith("ي"):
        spellings.append(word.plain[:-1] + "ى")
    return spellings


def _has_same_lemma(analysis: Analysis, lemma: Word, *, compare_vowels: bool = True) -> bool:
    analysed_lemma = parse_word(analysis.lemma)
    shorter, longer = sorted((analysed_lemma, lemma), key=lambda word: len(word.plain))
    if (
        analysis.word_class not in _VERB_CLASSES
        and longer.plain == shorter.plain + "ي"
        and SHADDA not in longer.marks[-1]
    ):
        return is_defective(shorter)
    return analysed_lemma.folded == lemma.folded and not (
        compare_vowels and has_spelling_conflict(analysed_lemma, lemma)
    )


def is_defective(lemma: Word) -> bool:
    """Return True if the noun `lemma` is listed without the ya that most of its forms have: قاضٍ, القاضي."""
    if len(lemma.plain) < 3 or SHADDA in lemma.marks[-1]:
        return False
    return KASRATAN in lemma.marks[-1] or bool(re.fullmatch(".ا.|م.{2,4}", lemma.plain) and not lemma.marks[-1])


def _match_analyses(lemmatiser: Lemmatiser, word: Word, lemma: Word, pos: str, *, only_verbs: bool) -> Fit:
    compatible_analyses = _get_compatible_analyses(lemmatiser, word, lemma)
    word_classes = {analysis.word_class for analysis in compatible_analyses if _has_same_lemma(analysis, lemma)}
    if pos == "VERB" or only_verbs:
        word_classes &= {*_VERB_CLASSES}
    elif pos in ("NOUN", "ADJ"):
        word_classes -= {*_VERB_CLASSES}
    # A weak verb's imperative is two letters, which mostly spell another word: صف, حد.
    if word_classes - {WordClass.IMPERATIVE} or (
        word_classes and all(analysis.word_class in _VERB_CLASSES for analysis in compatible_analyses)
    ):
        return Fit.UNLIKELY if _is_false_clitic(compatible_analyses, word, lemma) else Fit.SURE
    all_analyses = [analysis for spelling in _get_spellings(word, lemma) for analysis in lemmatiser.analyse(spelling)]
    if not (all_analyses or pos):  # The word has no analysis, and the lemma may be a verb that the lemmatiser lacks.
        return _match_verb(word, lemma)
    has_same_letters = any(_has_same_lemma(analysis, lemma, compare_vowels=False) for analysis in all_analyses)
    return Fit.UNLIKELY if has_same_letters else Fit.NONE


def _is_false_clitic(analyses: list[Analysis], word: Word, lemma: Word) -> bool:
    """Return True if an apparent clitic on a short `lemma` is the first letter of another noun: بحر for حر."""
    if len(lemma.plain) > 2 or word.folded[0] not in "بكلفو" or not word.folded.startswith(lemma.folded, 1):
        return False
    return any(
        analysis.word_class is WordClass.NOUN and parse_word(analysis.lemma).folded == word.folded[:3]
        for analysis in analyses
    )


def _match_irregular_stem(lemmatiser: Lemmatiser, word: Word, lemma: Word, pos: str) -> Fit:
    stems = get_irregular_stems(lemmatiser, lemma, pos)
    fits = (min(maximum, _match_nominal(lemmatiser, word, stem, "NOUN")) for stem, maximum in stems)
    return max(fits, default=Fit.NONE)


def _has_verb_homograph(lemmatiser: Lemmatiser, word: Word, lemma: Word) -> bool:
    if ARTICLE.match(word.folded):
        return False
    analyses = _get_compatible_analyses(lemmatiser, word, lemma)
    verbs = [analysis for analysis in analyses if analysis.word_class in _VERB_CLASSES]
    has_citation_form = any(verb.word_class is WordClass.PAST for verb in verbs)
    return has_citation_form and not any(_has_same_lemma(verb, lemma) for verb in verbs)
