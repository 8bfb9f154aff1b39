"""German and Dutch: separable verbs, capitalised nouns, and nouns that are spelt like verbs."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from wsd_core.languages.language import Candidate, Fit, Sentence
from wsd_core.languages.tagger import NOUN_TAG, VERB_TAG, get_tag_probabilities, score_tags, tag_words
from wsd_core.languages.typography import is_sentence_start

_PARTICLES = {
    "de": "ab an auf aus auseinander bei bereit da dabei dar davon dazu durch ein empor entgegen entlang fehl fern "
    "fest fort frei gegenüber heim her herab heran herauf heraus herbei herein herum herunter hervor hin hinab hinauf "
    "hinaus hinein hinunter hinweg hinzu hoch kennen leid los mit nach nahe nieder raus rein rüber runter statt teil "
    "um unter voran voraus vor vorbei vorüber wahr weg weh weiter wieder über überein übrig zu zurecht zurück zusammen",
    "nl": "aan achter af bij binnen buiten deel dicht door goed in kapot klaar kwijt langs los mee na neer om onder op "
    "open over plaats rond samen schoon stil tegen terecht terug thuis toe uit vast voor voorbij voort vooruit vrij "
    "weer weg",
}
_PARTICLE_SETS = {code: frozenset(particles.split()) for code, particles in _PARTICLES.items()}
_FINITE_TAG = re.compile(r"V[VAM]\((?:FIN|IMP)\)|WW\(pv")
_PARTICLE_TAGS = ("PTKVZ", "VZ(fin)")
# A separated particle ends its clause, or stands before one of these.
_AFTER_PARTICLE = {
    "de": frozenset(("", "und", "oder", "aber", "wie", "als", "zu")),
    "nl": frozenset(("", "en", "of", "maar", "want", "omdat", "als", "dat", "toen", "te", "om")),
}
_MAX_PARTICLE_DISTANCE = 25
_MIN_VERB_LENGTH = 3
_MIN_RIVAL_ODDS = 10.0


def get_base_verbs(code: str, is_word: Callable[[str], bool], verb: str) -> Iterator[str]:
    """Yield `verb` without each separable particle that it starts with: "fangen" for "anfangen"."""
    verb = verb.lower()
    for length in range(2, len(verb) - _MIN_VERB_LENGTH + 1):
        if verb[:length] in _PARTICLE_SETS[code] and verb.endswith("n") and is_word(verb[length:]):
            yield verb[length:]


def check_separable_verb(
    code: str, is_word: Callable[[str], bool], sentence: Sentence, candidate: Candidate
) -> Candidate:
    """Extend "fängt" to its particle in "fängt morgen an" for "anfangen", and demote it for "fangen"."""
    verb, base = candidate.lemma[-1].lower(), candidate.variant[0].lower()
    if candidate.pos not in ("VERB", "") or len(candidate.variant) > 1 or not base.endswith("n"):
        return candidate
    expected_particle = verb.removesuffix(base) if verb.endswith(base) else ""
    for index in _find_particles(code, sentence, candidate.first):
        particle = sentence.folded[index]
        if particle == expected_particle:
            return candidate._replace(end=index + 1)
        if is_word(particle + base):
            return candidate.cap_fit(Fit.NONE if expected_particle else Fit.UNLIKELY)
    return candidate.cap_fit(Fit.NONE) if expected_particle in _PARTICLE_SETS[code] else candidate


def _find_particles(code: str, sentence: Sentence, verb_index: int) -> Iterator[int]:
    """Yield the index of each separated particle that can belong to the verb at `verb_index`."""
    end = min(len(sentence.words), verb_index + _MAX_PARTICLE_DISTANCE)
    end = next((i for i in range(verb_index + 1, end) if re.search("[.!?;:]", sentence.get_separator(i))), end)
    if _PARTICLE_SETS[code].isdisjoint(sentence.folded[verb_index + 1 : end]):
        return
    start = max(0, verb_index - 3)
    commas = [index for index in range(verb_index + 1, end) if "," in sentence.get_separator(index)]
    for clause_start, clause_end in pairwise([start, *commas, end]):
        tags = tag_words(code, sentence.words[clause_start:clause_end])
        for index, tag in enumerate(tags, clause_start):
            if index <= verb_index:
                continue
            word = sentence.folded[index]
            if _FINITE_TAG.match(tag):
                break  # The particles in the rest of this clause belong to that verb.
            is_final = sentence.get_next_word(index) in _AFTER_PARTICLE[code]
            if word in _PARTICLE_SETS[code] and (is_final or tag in _PARTICLE_TAGS):
                yield index


def check_noun_case(has_lower_case_entry: Callable[[str], bool], sentence: Sentence, candidate: Candidate) -> Candidate:
    """German capitalises nouns only: demote "weg" for the noun "Weg", and "das Essen" for the verb "essen"."""
    lemma, word = candidate.variant[0], sentence.words[candidate.first]
    if len(candidate.variant) > 1 or word.isupper() or not candidate.is_case_significant:
        return candidate
    # A lexicon without parts of speech may be all in lower case, so "haus" can be a noun.
    is_noun = candidate.pos == "NOUN" or (not candidate.pos and lemma[0].isupper())
    if not (is_noun or candidate.pos in ("VERB", "ADJ", "ADV") or (not candidate.pos and has_lower_case_entry(lemma))):
        return candidate
    if word[0].islower():
        is_rival = is_noun and any(other_word[0].isupper() for other_word in sentence.words)
    elif is_sentence_start(sentence, candidate.first):
        is_rival = _is_other_word_class("de", sentence, candidate.first, is_noun=is_noun)
    else:
        # An adjective is capitalised in a name: "das Rote Kreuz".
        is_rival = not is_noun and not (candidate.pos == "ADJ" and _precedes_noun(sentence, candidate.first))
    return candidate.cap_fit(Fit.UNLIKELY) if is_rival else candidate


def _precedes_noun(sentence: Sentence, index: int) -> bool:
    return bool(sentence.get_next_word(index)) and sentence.words[index + 1][0].isupper()


def check_dutch_word_class(sentence: Sentence, candidate: Candidate) -> Candidate:
    """Demote "de fietsen" for the verb "fietsen", and "wij fietsen" for the noun "fiets"."""
    if candidate.pos not in ("NOUN", "VERB") or candidate.end - candidate.first > 1:
        return candidate
    is_rival = _is_other_word_class("nl", sentence, candidate.first, is_noun=candidate.pos == "NOUN")
    return candidate.cap_fit(Fit.UNLIKELY) if is_rival else candidate


def _is_other_word_class(code: str, sentence: Sentence, index: int, *, is_noun: bool) -> bool:
    """Return True if the tagger clearly reads a verb where `is_noun` expects a noun, or the reverse."""
    prior = get_tag_probabilities(code, sentence.folded[index])
    if len(sentence.words) == 1 or not any(map(NOUN_TAG.match, prior)) or not any(map(VERB_TAG.match, prior)):
        return False
    # The lexicon attests the expected word class, so only the neighbours count, not the word's frequency.
    scores = score_tags(code, sentence, index, dict.fromkeys(prior, 1.0))
    noun, verb = (max(scores[tag] for tag in scores if pattern.match(tag)) for pattern in (NOUN_TAG, VERB_TAG))
    return verb > _MIN_RIVAL_ODDS * noun if is_noun else noun > _MIN_RIVAL_ODDS * verb
