"""Arabic words that are spelt like a form of the lemma, but are more probably another word."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from math import prod

from wsd_core.languages.arabic.affixes import (
    ARTICLE,
    FEMININE_ENDING,
    MASCULINE_ENDING,
    NOUN_PROCLITICS,
    PAST_FRAME,
    split_affixes,
)
from wsd_core.languages.arabic.frequency import find_broken_plurals, find_lemmas, fold_alefs, get_frequency
from wsd_core.languages.arabic.inflection import infer_pos, is_defective
from wsd_core.languages.arabic.lemmatisers import Lemmatiser, WordClass
from wsd_core.languages.arabic.spelling import (
    DAMMA,
    KASRA,
    Word,
    has_spelling_conflict,
    has_tanwin,
    is_vocalised,
    parse_word,
)
from wsd_core.languages.arabic.syntax import PREPOSITIONS
from wsd_core.languages.language import Candidate, Fit, Sentence

# Rough estimates of the share of a lemma's occurrences that have each affix.
_PREFIX_SHARES = {
    "و": 0.1,
    "ب": 0.08,
    "ل": 0.06,
    "ف": 0.01,
    "ك": 0.01,
    "س": 0.02,
    "ي": 0.4,
    "ت": 0.4,
    "ن": 0.03,
    "ا": 0.01,
}
_SUFFIX_SHARES = {
    "ه": 0.08,
    "ها": 0.05,
    "هم": 0.02,
    "ي": 0.05,
    "ت": 0.3,
    "ا": 0.02,
    "ون": 0.03,
    "ين": 0.05,
    "نا": 0.03,
    "ني": 0.03,
}
_RARE_SUFFIX_SHARE = 0.005
# A lexicon's example usually does contain its lemma, so another word must be this many times as probable.
_MIN_RIVAL_ODDS = 3.0
_UNLISTED_FREQUENCY = 500
_BEFORE_PRESENT_TENSE = re.compile("[وف]?(?:لن|لم|ان|سوف|انا|نحن|لا|كي|لكي|كنت|كنا|انني|اني)")
_BEFORE_CLAUSE = re.compile("|[وف]?(?:ثم|حين|حينما|عندما|اذا|لما|كلما|بينما|الذي|التي|لو|هل|حيث)")


def check_construct_plural(lemmatiser: Lemmatiser, sentence: Sentence, candidate: Candidate) -> Candidate:
    """Promote مدرسي before a definite noun, where it is the plural of مدرس rather than an adjective."""
    if candidate.fit is not Fit.UNLIKELY or not sentence.get_next_word(candidate.first).startswith("ال"):
        return candidate
    word, lemma = parse_word(sentence.words[candidate.first]), parse_word(candidate.variant[0])
    if candidate.pos == "VERB" or len(candidate.variant) > 1 or is_vocalised(word) or word.marks[-1]:
        return candidate
    if len(lemma.plain) < 4 or not re.fullmatch(f"[وف]?[بكل]?{re.escape(lemma.plain)}ي", word.plain):
        return candidate
    # Only a participle or a noun for a person has a sound masculine plural.
    lemmas = (
        parse_word(analysis.lemma)
        for analysis in lemmatiser.analyse(word.plain)
        if analysis.word_class is WordClass.ADJECTIVE
    )
    has_sound_plural = any(other.plain == lemma.plain and not has_spelling_conflict(other, lemma) for other in lemmas)
    return candidate._replace(fit=Fit.SURE) if has_sound_plural else candidate


def check_false_affix(sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote a word whose supposed affix belongs to a more probable lemma: وزير for زير, أخرج for خرج."""
    word, lemma = sentence.words[candidate.first], candidate.variant[0]
    if candidate.fit <= Fit.UNLIKELY or len(candidate.variant) > 1 or not _has_longer_rival(word, lemma, candidate.pos):
        return candidate
    if candidate.pos == "VERB" and _BEFORE_PRESENT_TENSE.fullmatch(sentence.get_previous_word(candidate.first)):
        return candidate
    return candidate.cap_fit(Fit.UNLIKELY)


@lru_cache(maxsize=2**12)
def _has_longer_rival(source_word: str, source_lemma: str, pos: str) -> bool:
    word, lemma = parse_word(source_word), parse_word(source_lemma)
    stem = fold_alefs(lemma.plain).removesuffix("ة")
    if word.folded == lemma.folded or not stem:
        return False
    for prefix, suffix in split_affixes(fold_alefs(word.plain), stem):
        if pos in ("NOUN", "ADJ") and not (NOUN_PROCLITICS.fullmatch(prefix) and _is_noun_ending(suffix)):
            continue  # These letters are part of an irregular stem: أوجه, حلول, أخرى.
        # The rival's stem takes in `prefix[start:]` and `suffix[:end]`.
        ends = range(len(suffix) + 1) if _can_extend_stem(word, lemma, suffix) else (0,)
        for start, end in product(range(len(prefix) + 1), ends):
            if (start, end) == (len(prefix), 0) or word.plain[start : len(prefix)] == "ال":
                continue
            if rival_frequency := sum(_find_rival_frequencies(word, lemma, start, len(prefix) + len(stem) + end)):
                frequency = max(get_frequency(lemma, pos or infer_pos(lemma)), _UNLISTED_FREQUENCY)
                if rival_frequency > _MIN_RIVAL_ODDS * frequency * _get_affix_share(prefix[start:], suffix[:end]):
                    return True
    return False


def _is_noun_ending(suffix: str) -> bool:
    return suffix == "ة" or bool(MASCULINE_ENDING.fullmatch(suffix) or FEMININE_ENDING.fullmatch(suffix))


def _can_extend_stem(word: Word, lemma: Word, suffix: str) -> bool:
    """Return False for a `suffix` that a listed lemma can only contain by being a form of `lemma`: أبو, غالي."""
    if lemma.plain.endswith("ة") or suffix.startswith(("ة", "ات")) or suffix in ("و", "وا", "ى"):
        return False
    return not (suffix.startswith("ي") and (len(lemma.plain) < 3 or is_defective(lemma) or is_vocalised(word)))


def _get_affix_share(prefix: str, suffix: str) -> float:
    prefix_share = prod(_PREFIX_SHARES.get(letter, 1.0) for letter in re.sub("ال$", "", prefix))
    return prefix_share * (_SUFFIX_SHARES.get(suffix, _RARE_SUFFIX_SHARE) if suffix else 1.0)


def _find_rival_frequencies(word: Word, lemma: Word, start: int, end: int) -> Iterator[int]:
    """Yield the frequency of each listed lemma whose stem is `word` from `start` to `end`, amid valid affixes."""
    stem, prefix, suffix = word.plain[start:end], word.folded[:start], word.folded[end:]
    is_nominal = bool(NOUN_PROCLITICS.fullmatch(prefix))
    is_feminine = bool(FEMININE_ENDING.fullmatch(suffix)) and word.plain[end:] != "ه"
    has_ta_marbuta = word.plain.endswith("ة")
    feminines = find_lemmas(stem + "ة") if is_feminine else []
    for listed in (*find_lemmas(stem), *feminines, *find_broken_plurals(stem, lemma.plain)):
        rival = parse_word(listed.vocalised)
        if listed.word_class == "verb":
            is_valid = PAST_FRAME.fullmatch(f"{prefix}_{suffix}") and not (has_ta_marbuta or has_tanwin(word))
        elif stem.endswith("ا") and not suffix:
            # Most such lemmas are the accusative of `lemma`. A country is not: ألمانيا for ألماني.
            is_valid = is_nominal and not has_tanwin(word) and listed.word_class == "noun_prop"
        elif listed.word_class == "noun_prop":
            is_valid = is_nominal and word.plain[end:] == ("ة" if rival.plain.endswith("ة") else "")
        else:
            is_valid = is_nominal and (is_feminine or bool(MASCULINE_ENDING.fullmatch(suffix)))
        if is_valid and not has_spelling_conflict(word, rival, start, min(len(stem), len(rival.plain))):
            yield listed.frequency


def check_word_class(sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote the verb in ذهب الولد for the noun ذهب, and the noun in خاتم من ذهب for the verb."""
    word, lemma = parse_word(sentence.words[candidate.first]), parse_word(candidate.variant[0])
    pos = candidate.pos or infer_pos(lemma)
    if len(candidate.variant) > 1 or pos not in ("NOUN", "ADJ", "VERB") or is_vocalised(word) or _has_case_ending(word):
        return candidate
    frames = (f"{prefix}_{suffix}" for prefix, suffix in split_affixes(word.folded, lemma.folded))
    if word.plain.endswith("ة") or not any(map(PAST_FRAME.fullmatch, frames)):
        return candidate
    rival_frequency = get_frequency(parse_word(lemma.plain), "NOUN" if pos == "VERB" else "VERB")
    odds = rival_frequency / max(get_frequency(lemma, pos), _UNLISTED_FREQUENCY)
    get_threshold = _get_noun_threshold if pos == "VERB" else _get_verb_threshold
    return candidate.cap_fit(Fit.UNLIKELY) if odds > get_threshold(sentence, candidate.first) else candidate


def _has_case_ending(word: Word) -> bool:
    return has_tanwin(word) or DAMMA in word.marks[-1] or KASRA in word.marks[-1]


def _get_verb_threshold(sentence: Sentence, index: int) -> float:
    """Return the ratio of verb to noun frequency above which the word at `index` is taken for the verb."""
    previous, following = sentence.get_previous_word(index), sentence.get_next_word(index)
    has_two_following = bool(following and sentence.get_next_word(index + 1))
    if _BEFORE_CLAUSE.fullmatch(previous):
        # A verb precedes its subject, but a noun precedes its genitive, so a pair of words is weak evidence.
        if following.startswith("ال") or following in PREPOSITIONS:
            return 0.4 if has_two_following else 1.5
        return 1.5 if has_two_following else float("inf")
    # After a definite subject: الولد ذهب إلى المدرسة.
    is_after_subject = previous.startswith("ال") and previous not in PREPOSITIONS and index == 1
    return 1.5 if is_after_subject and following else float("inf")


def _get_noun_threshold(sentence: Sentence, index: int) -> float:
    """Return the ratio of noun to verb frequency above which the word at `index` is taken for the noun."""
    previous = sentence.get_previous_word(index)
    if previous in ("عند", "بين", "دون", "نحو", "فوق", "تحت", "ضد", "خلال", "بعض", "كل", "لدي"):
        return 0.0
    # من is "from" or "who". It is "who" at the start of a clause and after كل.
    if previous == "من" and sentence.get_previous_word(index - 1) not in ("", "كل"):
        return 1.0 if sentence.get_next_word(index) else 0.1
    return float("inf")


def check_country_name(lemmatiser: Lemmatiser, sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote السعودية for the adjective سعودي where it has no noun to modify."""
    word, previous = parse_word(sentence.words[candidate.first]), sentence.get_previous_word(candidate.first)
    if (
        not word.plain.endswith("ية")
        or not parse_word(candidate.variant[0]).plain.endswith("ي")
        or candidate.pos == "NOUN"
    ):
        return candidate
    if previous in PREPOSITIONS and candidate.pos == "ADJ":
        return candidate.cap_fit(Fit.UNLIKELY)
    # A definite adjective follows a definite noun.
    if len(sentence.words) == 1 or not ARTICLE.match(word.folded) or ARTICLE.match(previous):
        return candidate
    analyses = lemmatiser.analyse(word.plain)
    is_name = any(
        analysis.word_class is WordClass.PROPER_NOUN and parse_word(analysis.lemma).plain.endswith("ية")
        for analysis in analyses
    )
    return candidate.cap_fit(Fit.UNLIKELY) if is_name and not re.search("(?:ه|ها|هم|نا)$", previous) else candidate
