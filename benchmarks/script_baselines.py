"""Baselines: each job as a minimal script, without cache, input validation or audit."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
lazy import requests
lazy from nltk.corpus import semcor, wordnet

lazy from benchmarks import paper_baseline
lazy from wsd_core.settings import ParaphraseSettings
lazy from wsd_core.translate import create_translator
lazy from wsd_core.translate.translator import Direction

SPLITS = ("train", "dev", "test")


def read_pairs(dataset):
    return pd.concat(pd.read_parquet(f"{dataset}/{name}.parquet").assign(split=name) for name in SPLITS)


def convert_published_pairs(path):
    """The target is the first substring, as in the authors' code."""
    pairs = pd.read_csv(path, keep_default_na=False)
    pairs["start"] = pairs.apply(lambda row: row["Example"].find(row["Target"]), axis="columns")
    for is_training, split_pairs in pairs.groupby("Is_training"):
        split_pairs.to_parquet("train.parquet" if is_training else "test.parquet")


def convert_mcl_wic(directory):
    for file in Path(directory).rglob("*.data"):
        pd.read_json(file).merge(pd.read_json(file.with_suffix(".gold"))).to_parquet(f"{file.stem}.parquet")


def convert_wic_table(path):
    pairs = pd.read_csv(path, keep_default_na=False)
    for side in "12":
        pairs[f"span{side}"] = paper_baseline.find_spans(pairs.assign(context=pairs[f"context{side}"]), "en")
    pairs.dropna().to_parquet("pairs.parquet")


def _write_gloss_pairs(words):
    """Write the pairs for `words`: tuples of (sentence, word index, lemma, part of speech, gold keys)."""
    rows = [
        (sentence, word_index, lemma, sense.synset().definition(), sense.key() in keys)
        for sentence, word_index, lemma, pos, keys in words
        for sense in wordnet.lemmas(lemma, pos)
    ]
    pd.DataFrame(rows, columns=["context", "word", "lemma", "gloss", "label"]).to_parquet("pairs.parquet")


def convert_semcor(file_id):
    def iterate_words():
        for name in [file_id] if file_id else semcor.fileids():
            for sentence in semcor.xml(name).iter("s"):
                text = " ".join(word.text or "" for word in sentence)
                for word_index, word in enumerate(sentence):
                    if (lemma := word.get("lemma")) and (key := word.get("lexsn")):
                        yield text, word_index, lemma, " nvara"[int(key[0])], [f"{lemma}%{key}"]

    _write_gloss_pairs(iterate_words())


def convert_raganato(path):
    lines = Path(path.replace(".data.xml", ".gold.key.txt")).read_text(encoding="utf-8").splitlines()
    gold, tags = (
        {name: keys for name, *keys in map(str.split, lines)},
        {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"},
    )
    _write_gloss_pairs(
        (
            " ".join(token.text for token in sentence),
            word_index,
            word.get("lemma"),
            tags[word.get("pos")],
            gold[word.get("id")],
        )
        for sentence in ElementTree.parse(path).iter("sentence")
        for word_index, word in enumerate(sentence)
        if word.tag == "instance"
    )


def _paraphrase_sequentially(texts, name, endpoint):
    """Round-trip `texts` with glossflow's request format, one text per request, over one persistent connection."""
    translator, forward = (
        create_translator(ParaphraseSettings(translator=name, endpoint=endpoint)),
        Direction("en", "es"),
    )
    with requests.Session() as session:

        def translate_text(text, direction):
            response = session.post(translator.url, **translator.request([text], direction), timeout=60)
            return translator.translations(response.json())[0]

        return {text: translate_text(translate_text(text, forward), forward.back) for text in texts}


def paraphrase_file(file, *service):
    print(json.dumps(_paraphrase_sequentially(Path(file).read_text(encoding="utf-8").splitlines(), *service)))


def paraphrase_dataset(dataset, *service):
    train = pd.read_parquet(f"{dataset}/train.parquet")
    paraphrases = _paraphrase_sequentially({*train["context"], *train["gloss"]}, *service)
    added = (train.assign(**{column: train[column].map(paraphrases)}) for column in ("context", "gloss"))
    pd.concat([train, *added]).to_parquet("train.parquet")


def export_dataset(dataset, file):
    read_pairs(dataset).to_csv(file, index=False)


def diff_datasets(old, new):
    merged = read_pairs(old).merge(read_pairs(new), how="outer", on="pair_id", indicator=True)
    changed = (merged[f"{name}_x"] != merged[f"{name}_y"] for name in ("label", "split", "context", "gloss"))
    print(merged[pd.concat(changed, axis="columns").any(axis="columns")]["_merge"].value_counts())
