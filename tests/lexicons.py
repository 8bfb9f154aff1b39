"""Small lexicons written for the tests."""

import csv
import json
import random
from typing import NamedTuple

import pandas as pd

from wsd_core.datasets.clean import clean
from wsd_core.datasets.pairs import make_pairs
from wsd_core.datasets.split import split
from wsd_core.datasets.targets import find_targets
from wsd_core.languages import language_of
from wsd_core.sources import extract
from wsd_core.sources.entries import Entry, build_entries_table

TOPICS = {
    "water": ["river", "stream", "lake", "rain"],
    "money": ["coin", "loan", "price", "debt"],
    "music": ["song", "drum", "tune", "choir"],
}
LEMMAS = [
    first + second + "t"
    for first in ("ba", "do", "fi", "gu", "ke", "lo", "mi", "nu")
    for second in ("ra", "se", "vo", "zu", "pi", "ma", "ko")
]


def make_topic_rows(lemmas=LEMMAS):
    """Return rows of invented lemmas with one sense for each topic. A context names no topic, only a related word."""
    rng = random.Random(0)
    return [
        (lemma, f"{lemma}ic thing of {topic}", f"the {lemma} near the {word}")
        for lemma in lemmas
        for topic, words in TOPICS.items()
        for word in rng.sample(words, 3)
    ]


def write_csv(path, rows, header=("lemma", "gloss", "context")):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def make_entries(rows, pos="NOUN", source="test"):
    """Return an entries table. Each row is a lemma, a gloss, and optionally a context, irregular forms and a defect."""
    return build_entries_table((Entry(str(index), row[0], pos, *row[1:]) for index, row in enumerate(rows)), source)


class BuiltLexicon(NamedTuple):
    entries: pd.DataFrame
    cleaned: pd.DataFrame
    senses: pd.DataFrame
    pairs: pd.DataFrame
    rejects: pd.DataFrame


def build_lexicon(rows, language="en", *, pos="NOUN", split_settings=None, pair_settings=None):
    """Run the steps from clean to pair in memory, on `rows` or on an entries table."""
    table = rows if isinstance(rows, pd.DataFrame) else make_entries(rows, pos)
    cleaned = clean(table, language_of(language))
    aligned = find_targets(cleaned.entries, cleaned.senses, language_of(language))
    split_result = split(aligned.examples, split_settings)
    rejects = pd.concat([cleaned.rejects, aligned.rejects, split_result.rejects])
    return BuiltLexicon(
        table,
        cleaned.entries,
        cleaned.senses,
        make_pairs(split_result.examples, cleaned.senses, pair_settings),
        rejects,
    )


def build_table(directory, rows, language="en", header=("lemma", "gloss", "context"), **settings):
    """Write `rows` to a CSV file in `directory`, and build it through the table reader."""
    path = write_csv(directory / "words.csv", rows, header)
    return build_lexicon(extract("table", path, language_of(language)), language, **settings)


def get_true_pairs(lexicon):
    return sorted(map(tuple, lexicon.pairs.query("label")[["lemma", "gloss", "context"]].to_numpy()))


FRENCH_WORDNET = """<Lexicon id="mini-fr" label="Test" language="fr" email="none" license="CC0" version="1">
<LexicalEntry id="w1"><Lemma writtenForm="avocat" partOfSpeech="n"/>
  <Sense id="w1-1" synset="s1"><Example>Son avocat plaide.</Example></Sense><Sense id="w1-2" synset="s2"/>
</LexicalEntry>
<LexicalEntry id="w2"><Lemma writtenForm="œil" partOfSpeech="n"/><Form writtenForm="zyeux"/>
  <Sense id="w2-1" synset="s3"/>
</LexicalEntry>
<Synset id="s1" ili=""><Definition language="en">a lawyer</Definition>
  <Definition>juriste qui plaide</Definition></Synset>
<Synset id="s2" ili=""><Definition>fruit vert</Definition></Synset>
<Synset id="s3" ili=""><Definition>organe de la vue</Definition><Example>Ouvre tes zyeux.</Example></Synset>
</Lexicon>"""


def format_wordnet_xml(lexicons):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<!DOCTYPE LexicalResource SYSTEM "https://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">\n'
        f'<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">{lexicons}</LexicalResource>'
    )


def make_topic_pairs(lemmas=LEMMAS):
    """Return word-in-context rows whose label is True if both sentences have the same topic."""
    rng = random.Random(0)
    return [
        (lemma, f"{first} of {lemma}", f"{second} of {lemma}", topic == other_topic)
        for lemma in lemmas
        for topic, words in TOPICS.items()
        for first in rng.sample(words, 2)
        for other_topic in (topic, rng.choice([name for name in TOPICS if name != topic]))
        for second in [rng.choice(TOPICS[other_topic])]
    ]


def write_mcl_wic(directory, name, rows, gold=True):
    """Write `rows` in MCL-WiC's format, and return the data file. A cross-lingual `name` gets ranges, not offsets."""
    records = []
    for index, (lemma, *sentences, _) in enumerate(rows):
        records.append({"id": f"{name}.{index}", "lemma": lemma, "pos": "NOUN"})
        for side, text in enumerate(sentences, start=1):
            start, end = text.index(lemma), text.index(lemma) + len(lemma)
            offsets = {f"start{side}": str(start), f"end{side}": str(end)}
            span_fields = (
                offsets if name[-2:] == name[-5:-3] else {f"ranges{side}": f"{start}-{start + 2},{start + 3}-{end}"}
            )
            records[-1] |= {f"sentence{side}": text, **span_fields}
    directory.mkdir(parents=True, exist_ok=True)
    (directory / f"{name}.data").write_text(json.dumps(records))
    if gold:
        tags = [{"id": record["id"], "tag": "T" if row[-1] else "F"} for record, row in zip(records, rows, strict=True)]
        (directory / f"{name}.gold").write_text(json.dumps(tags))
    return directory / f"{name}.data"
