"""A direct implementation of ArabGlossBERT's method: pandas, and all four matchers on every word of every row.

This is the baseline of a build. It uses the same libraries and lemmatisers, without cache, review, rejects or audit. It
reads WordNet with NLTK, tables with pandas, and other lexicons or a WordNet sample with glossflow's parsers.
"""

import math
import re
from collections import Counter

import pandas as pd
from rapidfuzz.distance import Levenshtein
lazy import farahidi
lazy import simplemma
lazy from nltk.corpus import wordnet

lazy from wsd_core.sources import extract

COLUMNS = ["lemma", "pos", "gloss", "context"]
DIACRITICS = "[\u0640\u064b-\u0652]"


def read_source(source_format, path):
    if source_format == "wordnet" and not path:
        rows = [
            (name.replace("_", " "), synset.pos().replace("s", "a"), synset.definition(), example)
            for synset in wordnet.all_synsets()
            for name in synset.lemma_names()
            for example in synset.examples() or [""]
        ]
        return pd.DataFrame(rows, columns=COLUMNS)
    if source_format == "table":
        return pd.read_csv(path, keep_default_na=False).reindex(columns=COLUMNS, fill_value="")
    return extract(source_format, path).rename(columns=lambda name: name.removeprefix("source_"))[COLUMNS]


def create_lemmatiser(language):
    if language == "ar":
        return lambda word: {re.sub(DIACRITICS, "", analysis.lemma) for analysis in farahidi.analyze(word)}
    return lambda word: {simplemma.lemmatize(word, lang=language)}


def compute_cosine(first, second):
    first, second = Counter(first), Counter(second)
    return sum(first[letter] * second[letter] for letter in first) / (
        math.hypot(*first.values()) * math.hypot(*second.values())
    )


def find_target(lemma, context, lemmatise):
    """Return the span of the word in `context` with the most votes, or None if it has fewer than three."""
    matches = list(re.finditer(r"\w+", context))
    words = [word[0].lower() for word in matches]
    if not words:
        return None
    votes = Counter(index for index, word in enumerate(words) if lemma in word)
    votes[max(range(len(words)), key=lambda index: compute_cosine(lemma, words[index]))] += 1
    votes[min(range(len(words)), key=lambda index: Levenshtein.distance(lemma, words[index]))] += 1
    votes.update(index for index, word in enumerate(words) if lemma in lemmatise(word))
    best_index, vote_count = votes.most_common(1)[0]
    return matches[best_index].span() if vote_count >= 3 else None


def clean_rows(rows):
    for column in rows.columns.drop("pos"):
        rows[column] = rows[column].str.replace(DIACRITICS, "", regex=True).str.strip()
    rows["lemma"] = rows["lemma"].str.lower()
    return rows[rows["lemma"] != ""]


def find_spans(rows, language):
    lemmatise = create_lemmatiser(language)
    return rows.apply(lambda row: find_target(row["lemma"], row["context"], lemmatise), axis="columns")


def align_file(path, language):
    rows = pd.read_csv(path, keep_default_na=False)
    print(rows.assign(span=find_spans(rows, language)).to_json(orient="records", lines=True))


def build_dataset(source_format, path, language):
    rows = clean_rows(read_source(source_format, path)).drop_duplicates()
    rows = rows[rows["gloss"] != ""]
    senses = rows[["lemma", "pos", "gloss"]].drop_duplicates()
    examples = rows[rows["context"].str.split().str.len() > 1]
    examples = examples.assign(span=find_spans(examples, language)).dropna()

    lemmas = examples["lemma"].drop_duplicates().sample(frac=1, random_state=0).tolist()
    splits = {lemma: {0: "test", 1: "dev"}.get(index % 10, "train") for index, lemma in enumerate(lemmas)}
    pairs = examples.merge(senses, on=["lemma", "pos"], suffixes=("_true", ""))
    pairs["label"] = pairs["gloss"] == pairs["gloss_true"]
    pairs["target_start"], pairs["target_end"] = pairs["span"].str[0], pairs["span"].str[1]
    for name, split_pairs in pairs.groupby(pairs["lemma"].map(splits)):
        split_pairs.drop(columns=["span", "gloss_true"]).to_parquet(f"{name}.parquet")
