"""Generated lexicons of any size, in a language's real words. The same arguments give the same file."""

import random
from collections import defaultdict
from functools import cache
from itertools import accumulate, count

from simplemma.strategies.dictionaries import DefaultDictionaryFactory

from wsd_core.languages import get_language_without_lemmatiser


class Vocabulary:
    """Samples simplemma's words by Zipf's law, so that a larger lexicon also has more distinct words."""

    def __init__(self, language):
        self.rng, self._forms = random.Random(0), _load_word_forms(language)
        self._words = [form for forms in self._forms.values() for form in forms]
        self._words.sort(key=lambda word: len(word) + 6 * self.rng.random())  # Common words are short.
        self._weights = list(accumulate(1 / rank for rank in range(1, len(self._words) + 1)))

    def sample_words(self, min_length, max_length):
        word_count = self.rng.randint(min_length, max_length)
        return self.rng.choices(self._words, cum_weights=self._weights, k=word_count)

    def iterate_lemmas(self):
        """Yield single words, and then two-word compounds indefinitely."""
        single_words = [lemma for lemma in self._forms if len(lemma) > 3]
        self.rng.shuffle(single_words)
        for round_index in count():
            for index, lemma in enumerate(single_words):
                yield f"{lemma} {single_words[index - round_index]}" if round_index else lemma

    def generate_example(self, lemma, min_length=3, max_length=12):
        words = self.sample_words(min_length, max_length)
        form = self.rng.choice(self._forms.get(lemma, [lemma])) if self.rng.random() < 0.3 else lemma
        words.insert(self.rng.randint(0, len(words)), form)
        return " ".join(words)

    def generate_gloss(self):
        return " ".join(self.sample_words(4, 14))


@cache
def _load_word_forms(language):
    spelling, forms = get_language_without_lemmatiser(language), defaultdict(list)
    for form, lemma in sorted(DefaultDictionaryFactory().get_dictionary(language).items()):
        if (
            (word := form + lemma).isalpha()
            and word == spelling.normalise(word).lower()
            and spelling.letter.match(form)
        ):
            forms[lemma].append(form)
    return dict(forms)


def generate_dictionary(pair_count, language="en"):
    """Yield rows for about `pair_count` pairs. As in ArabGlossBERT, most lemmas have one sense and a few have many."""
    vocabulary = Vocabulary(language)
    for lemma in vocabulary.iterate_lemmas():
        for _ in range(sense_count := min(int(vocabulary.rng.paretovariate(2.3)), 30)):
            gloss = vocabulary.generate_gloss()
            for _ in range(vocabulary.rng.choice((1, 1, 1, 2, 2, 4))):
                yield lemma, gloss, vocabulary.generate_example(lemma)
                pair_count -= sense_count
        if pair_count <= 0:
            return


def generate_single_lemma(sense_count, example_count=2):
    vocabulary = Vocabulary("en")
    for _ in range(sense_count):
        gloss = vocabulary.generate_gloss()
        yield from (("harbour", gloss, vocabulary.generate_example("harbour")) for _ in range(example_count))


def generate_long_contexts(character_count, lemma_count, sense_count):
    vocabulary = Vocabulary("en")
    for lemma, _ in zip(vocabulary.iterate_lemmas(), range(lemma_count), strict=False):
        for _ in range(sense_count):
            filler = " ".join(vocabulary.sample_words(character_count // 2, character_count // 2))
            yield lemma, vocabulary.generate_gloss(), f"{lemma} {filler}"[:character_count]
