"""Classifying the Arabic letters adjacent to a slot as affixes or words, and joining affixes to a lemma."""

import re

from wsd_core.languages.arabic.spelling import FATHA, KASRA, SHADDA, SUKUN, TANWIN, normalise
from wsd_core.languages.language import ARABIC_MARKS

SLOT = "\uffff"
"""Stands for a slot while a template is processed. It is a noncharacter, so it is not a letter for any pattern."""
_TATWEEL = "\u0640"
_MARKS = f"[{ARABIC_MARKS}]*+"
_LETTER = f"[\u0621-\u064a{ARABIC_MARKS}]"

# These patterns match text without diacritics.
_NOUN_PREFIX = re.compile("[وف]?(?:[بك]?(?:ال)?|لل?)")
_VERB_PREFIX = re.compile("[وف]?[سل]?[يتنأ]")
_PRONOUN = "(?:ه|ها|هما|هم|هن|ك|كما|كم|كن|ي|ني|نا)"
_ENDING = "(?:ي?(?:[اةى]|ات|ت?ان|ت?ين|ون|تا|تي)|ي|وا|ن|ت|نا|تم|تما|تن)"
_SUFFIX = re.compile(f"{_ENDING}?|(?:ي?(?:ا|ت|ات|تا|تي)|ي|و|ون|ن|نا|تمو)?{_PRONOUN}")
_SUFFIX_AFTER_ARTICLE = re.compile(f"(?!(?:وا|نا?|تم|تما|تن)$){_ENDING}?")
_SUFFIX_OR_WORD = re.compile("و?كما|وهم|وهما|وهن|وكم")
_SUFFIX_AND_ARTICLE = re.compile(f"(?![وك]ال)(?=.+ال..)(?:{_SUFFIX.pattern})(?<=.)[وب]?ال..+")
_SHORT_WORD = re.compile(
    "[وف]?(?:في|من|عن|مع|إن|أن|إذ|أو|أم|أي|ثم|قد|لا|لم|لن|لو|ما|هو|هي|هم|هن|هل|بل|كل|كم|كي|يا|ذو|ذا|ذي|[لب][هكي]"
    "|أب|أخ|يد|دم|فم|حق|حب|حد|خط|رب|سر|شر|صف|ضد|ظل|عد|مر|نص|جو|حي|رد|سد|ظن|حل|تم)"
)
# Starts of derived words, which remain when only the root of a longer word was replaced by the slot.
_DERIVATIONAL_PREFIX = re.compile(
    "[وف]?(?:(?:[بك]?ال|لل)(?:[ام]?ست|[ام][تن]|[امتأإ])|[سل]?[ايتنمأ](?:ست|ت|ن)|[بلك][مت])"
)

_SPACED_PREFIX = re.compile(
    f"(?<!{_LETTER})((?:[وف]{_MARKS})?(?:(?:[بك]{_MARKS})?ا{_MARKS}ل[{SUKUN}{_TATWEEL}]*+"
    f"|ل{_MARKS}(?:ل{_MARKS})?(?<![{TANWIN}{SHADDA}]))|[بكيت]{_MARKS}) ++(?={SLOT})"
)
_SPACED_SUFFIX = re.compile(
    f"(?<={SLOT}) ++((?:{_TATWEEL}{_LETTER}++|[{TANWIN}]ا?|ا[{TANWIN}]|(?:ة|ت|ات|ون|ين|وا|ية|ه|ها(?! ه[وي])){_MARKS})"
    f"(?!{_LETTER}|{SLOT}))"
)
_CONJUNCTION_BETWEEN_SLOTS = re.compile(f"({SLOT}(?:ات|ون|ين|ة)?)(?=[وف]{_MARKS}(?:ا{_MARKS}ل{_MARKS})?{SLOT})")
# Ta marbuta, alef maqsura and tanwin occur only at the end of a word.
_WORD_END = re.compile(f"(?:[ةى]{_MARKS}|[{TANWIN}][اى]?+{_MARKS})(?=[\u0621-\u064a])")
_LEADING_MARKS = re.compile(_MARKS)
_ARTICLE = re.compile(f"^ا(?!{KASRA}){_MARKS}ل(?!{SUKUN}ت){_MARKS}(?=.{_MARKS}.)")
_FORM_VIII_NOUN = re.compile("الت(?:زام|هاب|قاء|حاق|ماس|زاق|صاق|فات|فاف|قاط|باس|واء|ئام|حام|هام|جاء)")
_PREPOSITION = re.compile("(?:في|من|عن|على|إلى|مع|بين|ضد|حول|تحت|فوق|بعد|قبل)$|بال|لل")
# Kasratan on a headword replaces the final ي of a defective noun: قَاضٍ.
_DEFECTIVE_NOUN = re.compile(f"[^ ]*[^ ةء{SHADDA}]\u064d")
_CASE_ENDING = re.compile("(?:[\u064b-\u0650\u0652]+ا?(?<!\u064eا))?(\u0651?)[\u064b-\u0650\u0652]*$")


def attach_affixes(text: str) -> str:
    """Remove the space between a slot and an affix that cannot be a word (`ال _`), and split `_و_` into two words."""
    text = _SPACED_SUFFIX.sub(r"\1", _SPACED_PREFIX.sub(r"\1", text))
    return _CONJUNCTION_BETWEEN_SLOTS.sub(r"\1 ", text)


def separate_words(before: str, lemma: str, after: str, pos: str) -> str:
    """Return `before + SLOT + after` with a space between the slot and each adjacent word."""
    if word_ends := [match.end() for match in _WORD_END.finditer(before)]:
        head, before = before[: word_ends[-1]] + " ", before[word_ends[-1] :]
    else:
        head = ""
    if _is_preceding_word(before, lemma, pos):
        head, before = f"{head}{before} ", ""
    if (match := _WORD_END.search(after)) and _SUFFIX.fullmatch(normalise(after[: match.end()])):
        after = f"{after[: match.end()]} {after[match.end() :]}"
    elif _is_following_word(after, has_article=normalise(before).endswith(("ال", "لل"))):
        after = _LEADING_MARKS.sub(r"\g<0> ", after, count=1)
    return head + before + SLOT + after


def inflect_lemma(before: str, lemma: str, after: str, pos: str) -> str | None:
    """Return `lemma` with the affixes `before` and `after`, or None if they are not affixes that it can take."""
    if not before and not after:
        return lemma
    prefix, suffix = normalise(before), normalise(after)
    has_article, is_verb = prefix.endswith(("ال", "لل")), _is_verb(lemma, pos)
    is_imperfect = bool(_VERB_PREFIX.fullmatch(prefix))
    if not (is_imperfect or _NOUN_PREFIX.fullmatch(prefix)):
        return None
    if _SUFFIX_OR_WORD.fullmatch(suffix) or (_SHORT_WORD.fullmatch(prefix) and not is_verb):
        return None
    if not (_SUFFIX_AFTER_ARTICLE if has_article else _SUFFIX).fullmatch(suffix):
        return None
    before, after = before.rstrip(_TATWEEL), after.lstrip(_TATWEEL)
    if has_article and " " in lemma and not _has_article(lemma):
        _, *complements = lemma.split()
        prepositions = [bool(_PREPOSITION.match(normalise(word))) for word in complements]
        if not prepositions[0]:
            # An indefinite phrase takes the article on its last word (غرفة النوم) or on each (الغرفة الكبيرة).
            if suffix or any(prepositions) or not any(map(_has_article, complements)):
                return None
            return re.sub(f"(?:ا{_MARKS})?ل{_MARKS}$", "", before) + lemma
    if not is_verb and not is_imperfect and (has_article or suffix):
        noun, space, complement = lemma.partition(" ")
        if _DEFECTIVE_NOUN.fullmatch(noun) and (has_article or not complement):
            if re.fullmatch("..+ات", normalise(noun)):  # Either a defective noun (مُوَاتٍ) or a genitive plural.
                return None
            lemma = noun[:-1] + ("" if suffix in ("ون", "ين", "و", "ي") else KASRA + "ي") + space + complement
    if not is_verb and not _FORM_VIII_NOUN.match(normalise(lemma)):
        if has_article or (after and " " not in lemma and _is_indefinite(suffix)):
            lemma = _ARTICLE.sub("", lemma)
        elif prefix.endswith("ل") and _ARTICLE.match(lemma):
            lemma = re.sub(f"^ا{_MARKS}(?:ل{_MARKS}(?=ل))?", "", lemma)
    if prefix.endswith("لل") and lemma.startswith("ل"):
        before = re.sub(f"ل{_MARKS}$", "", before)
    # In a phrase, the first word is the verb that inflects. A pronoun on a noun phrase joins its last word.
    word, space, remaining_words = lemma.partition(" ") if is_imperfect or suffix in ("ت", "وا") else (lemma, "", "")
    word = _CASE_ENDING.sub(r"\1", word, count=1)
    if is_imperfect:
        if not (stem := _get_imperfect_stem(word, suffix)) or _is_noun(lemma, pos):
            return None
        word = stem
    if has_article and suffix == "ت" and word.endswith("ا"):  # The noun's final alef is part of the plural ending ات.
        return before + word + after + space + remaining_words
    return before + _append_suffix(word, after, suffix) + space + remaining_words


def _has_article(text: str) -> bool:
    return bool(_ARTICLE.match(text)) and not _FORM_VIII_NOUN.match(normalise(text))


def _is_preceding_word(letters: str, lemma: str, pos: str) -> bool:
    unvocalised = normalise(letters)
    if not unvocalised or letters.endswith(_TATWEEL) or _NOUN_PREFIX.fullmatch(unvocalised):
        return bool(unvocalised) and letters[-1] in TANWIN
    if _VERB_PREFIX.fullmatch(unvocalised):  # "في" and "لي" are words before a noun, and prefixes before a verb.
        is_word = not _is_verb(lemma, pos) if unvocalised == "في" else _is_noun(lemma, pos)
        return is_word and bool(_SHORT_WORD.fullmatch(unvocalised))
    if unvocalised.endswith(("ال", "لل")) and normalise(letters[-1]):
        # Without a final vowel, these letters may be the slot's article, unless too few precede them to be a word.
        stem = unvocalised[:-2].removeprefix("ال")
        return len(stem) < 3 and not _SHORT_WORD.fullmatch(stem)
    return _is_word(unvocalised) and (
        bool(_SHORT_WORD.fullmatch(unvocalised)) or not _DERIVATIONAL_PREFIX.fullmatch(unvocalised)
    )


def _is_following_word(letters: str, *, has_article: bool) -> bool:
    unvocalised = normalise(letters)
    if letters.startswith(_TATWEEL) or unvocalised.startswith(("ة", "ى")) or _SUFFIX_AND_ARTICLE.fullmatch(unvocalised):
        return False
    if _SUFFIX.fullmatch(unvocalised):
        return has_article and bool(_SUFFIX_OR_WORD.fullmatch(unvocalised))
    return _is_word(unvocalised)


def _is_word(unvocalised: str) -> bool:
    """Return True for three or more letters, a common word of two, or letters of another script."""
    return len(unvocalised) > 2 or bool(_SHORT_WORD.fullmatch(unvocalised)) or not re.search(_LETTER, unvocalised)


def _is_verb(lemma: str, pos: str) -> bool:
    """Without a part of speech, a final fatha shows the past tense."""
    return pos == "VERB" if pos else lemma.partition(" ")[0].rstrip(SHADDA).endswith(FATHA)


def _is_noun(lemma: str, pos: str) -> bool:
    return pos != "VERB" if pos else bool(re.search(f"[ة{TANWIN}]", lemma.partition(" ")[0]))


def _is_indefinite(suffix: str) -> bool:
    """Return True if `suffix` is a pronoun or tanwin, neither of which goes with the article."""
    return suffix[:1] in ("ه", "ك", "ا", "") and not suffix.startswith(("ات", "ان"))


def _get_imperfect_stem(verb: str, suffix: str) -> str | None:
    """Return the stem of `verb` after a prefix such as ي, or None if it cannot be derived from the past tense."""
    unvocalised = normalise(verb)
    if len(unvocalised) == 3 and unvocalised.endswith(("ا", "ى")):
        return unvocalised[:-1] + ("" if suffix in ("ون", "وا", "ين") else "و" if unvocalised.endswith("ا") else "ي")
    if re.fullmatch("و..|.ا.|أ.ا.|است.ا.|آ.*", unvocalised):  # وصل becomes يصل, and قال becomes يقول.
        return None
    if (
        len(unvocalised) > 3
        and unvocalised.startswith(("ا", "أ", "إ"))
        and not re.match(f".{_MARKS}.{FATHA}?{SHADDA}", verb)
    ):
        return re.sub("ى$", "ي", unvocalised[1:])
    return verb


def _append_suffix(word: str, after: str, suffix: str) -> str:
    """Return `word + after` with the spelling changes at the boundary. `suffix` is `after` without diacritics."""
    if suffix == "ا" and word.endswith(("ة", "اء", "ى", "ا")):  # These take no alef in the accusative.
        return word + after.replace("ا", "")
    if suffix and word.endswith("ة"):
        word = word[:-1] if suffix.startswith(("ات", "ة", "ت", "ية")) else word[:-1] + "ت"
    elif suffix in ("ت", "وا") and word.endswith(("ى", "ا")):
        word = word[:-1]
    elif suffix and word.endswith("ى"):
        word = word[:-1] + ("ا" if suffix[0] in "هك" else "ي")
    return word + after
