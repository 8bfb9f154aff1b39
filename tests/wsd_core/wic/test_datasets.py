import json
import random
from pathlib import Path

import pandas as pd
import pytest

from storage.benchmarks import list_mcl_wic_files
from tests.lexicons import build_lexicon, make_topic_pairs, make_topic_rows, write_csv, write_mcl_wic
from wsd_core.errors import AuditError, InputError
from wsd_core.languages import language_of
from wsd_core.settings import SourceSettings, SplitSettings
from wsd_core.sources import detect_format, mcl_wic, wic_table
from wsd_core.wic.datasets import clean_and_split_pairs, describe_dataset, extend_training_pairs
from wsd_core.wic.from_glosses import make_wic_pairs
from wsd_core.wic.pairs import build_pair_table, get_language_pairs
from wsd_core.wic.uses import iterate_uses

HEADER = ("lemma", "sentence1", "sentence2", "label")
ROW = ("bank", "Banks lend.", "We sat on the bank.", "F")


def read_and_split(directory, rows, header=HEADER, code="en", **split_fields):
    language = language_of(code)
    pairs = wic_table.read_pairs(write_csv(directory / "pairs.csv", rows, header), SourceSettings(path="-"), language)
    return clean_and_split_pairs(build_pair_table(pairs, "test"), language, SplitSettings(**split_fields))


def test_all_nine_language_pairs_are_read_unchanged(real_data):
    files = sorted(real_data.glob("mcl-wic/**/*.data"))
    tables = [
        build_pair_table(mcl_wic.read_test_file(list(map(Path, list_mcl_wic_files(str(file))))), "x") for file in files
    ]
    assert get_language_pairs(pd.concat(tables)).nunique() == 9
    for file, pairs in zip(files, tables, strict=True):
        records, gold = json.loads(file.read_bytes()), json.loads(file.with_suffix(".gold").read_bytes())
        gold[0]["id"] = gold[0]["id"].lstrip("\ufeff")
        assert list(pairs["context2"]) == [record["sentence2"] for record in records]
        assert list(pairs["end1"]) == [int(record["end1"]) for record in records]
        assert json.loads(mcl_wic.format_submission(pairs["pair_id"], pairs["label"])) == gold


def test_a_target_with_several_spans_keeps_them_all(tmp_path):
    file = write_mcl_wic(tmp_path, "test.en-fr", [("barat", "the barat", "barat of", True)], gold=False)
    pairs = build_pair_table(mcl_wic.read_test_file([file]), "x")
    assert list(iterate_uses(pairs, 1)) == [("the barat", ((4, 6), (7, 9)))]
    assert (list(get_language_pairs(pairs)), pairs["label"].isna().all()) == (["en-fr"], True)


@pytest.mark.parametrize(
    ("suffix", "corrupt", "message"),
    [
        ("data", lambda records: records[0].update(end1="99"), "test.en-en.0 cannot be read: the span .-99"),
        ("data", lambda records: records[0].update(start1="x"), "not a start and an end"),
        ("data", lambda records: records[1].pop("sentence2"), "test.en-en.1 has no sentence2"),
        ("data", lambda records: records[1].update(lemma=None), "cannot be read"),
        ("data", lambda records: records.append(records[0]), "an id twice"),
        ("data", lambda records: records.clear(), "not one of MCL-WiC's files"),
        ("gold", lambda records: records.pop(), "differ in 1 ids"),
        ("gold", lambda records: records[0].update(tag="?"), "no tag T or F"),
    ],
)
def test_an_invalid_file_raises_a_specific_error(tmp_path, suffix, corrupt, message):
    data = write_mcl_wic(tmp_path, "test.en-en", make_topic_pairs()[:3])
    file = data.with_suffix(f".{suffix}")
    corrupt(records := json.loads(file.read_text()))
    file.write_text(json.dumps(records))
    with pytest.raises(InputError, match=message):
        list(mcl_wic.read_test_file([data, data.with_suffix(".gold")]))


def test_gold_is_matched_by_id(tmp_path):
    rows = make_topic_pairs()[:4]
    data = write_mcl_wic(tmp_path, "test.en-en", rows)
    (tmp_path / "answers.json").write_text(json.dumps(json.loads(data.with_suffix(".gold").read_text())[::-1]))
    assert [pair.label for pair in mcl_wic.read_test_file([data, tmp_path / "answers.json"])] == [
        row[-1] for row in rows
    ]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (("Word", "Sentence 1", "Sentence 2", "Same?"), "wic-table"),
        (("الكلمة", "الجملة 1", "الجملة 2", "tag"), "wic-table"),
        (("lemma", "example 1", "example 2", "gloss"), "table"),
    ],
)
def test_a_table_of_sentence_pairs_is_distinguished_from_a_lexicon(tmp_path, header, expected):
    assert detect_format(write_csv(tmp_path / "x.csv", [ROW], header), SourceSettings(path="-"), None) == expected


def test_targets_without_offsets_are_aligned_and_invalid_rows_are_rejected(tmp_path):
    rows = [
        (*ROW, "", ""),
        ("bank", "A bank by a bank.", "My bank.", "T", "12", "16"),
        ("bank", "A bank by a bank.", "Your bank.", "T", "", ""),
        ("bank", "No such word.", "His bank.", "T", "", ""),
        ("bank", "Words count: a bank.", "Her bank.", "T", "3", "4"),
        ("bank", "One bank.", "Its bank.", "", "", ""),
        ("bank", ROW[2], ROW[1], "no", "", ""),
        ("bank", "This bank.", "That bank.", "1", "", ""),
        ("bank", "That bank", "this bank", "0", "", ""),
    ]
    pairs, rejects = read_and_split(tmp_path, rows, (*HEADER, "start1", "end1"), dev=0, test=0)
    assert pairs[["start1", "end1", "start2", "end2", "label"]].values.tolist() == [
        [0, 5, 14, 18, False],
        [12, 16, 3, 7, True],
    ]
    reasons = ["several_targets", "target_not_found", "span_off_lemma", "no_label", "duplicate"]
    assert list(rejects["reason"]) == [*reasons, "conflicting_label", "conflicting_label"]


@pytest.mark.parametrize("offsets", [(4, 8), (4, 7), (5, 9), (5, 8), (3, 9)])
def test_offsets_that_are_off_by_one_are_widened_to_word_boundaries(tmp_path, offsets):
    rows = [("bank", "The bank is by a bank.", "My bank.", "T", *offsets), ("bank", "A bank.", "A bank.", "F", "", "")]
    rows += [("bank", "The bank is by a bank.", "Your bank.", "T", 1, 2)]
    pairs, rejects = read_and_split(tmp_path, rows, (*HEADER, "start1", "end1"), dev=0, test=0)
    assert pairs[["start1", "end1"]].values.tolist() == [[4, 8]]
    assert rejects[["row", "reason"]].values.tolist() == [[3, "conflicting_label"], [4, "span_off_lemma"]]


def test_no_lemma_or_sentence_is_in_two_splits(tmp_path):
    rows = make_topic_pairs()
    lemmas = sorted({row[0] for row in rows})
    rows += [(lemma, " ".join(lemmas), f"a {lemma}", True) for lemma in lemmas]
    pairs, rejects = read_and_split(tmp_path, rows)
    assert pairs.groupby("lemma")["split"].nunique().max() == 1
    assert pairs.groupby("context1")["split"].nunique().max() == 1
    assert (len(pairs) + len(rejects), pairs["split"].nunique()) == (len(rows), 3)
    describe_dataset(pairs, {}, published=False)
    leaking_pairs = pd.concat([pairs, rejects], ignore_index=True)
    with pytest.raises(AuditError, match="no sentence in two splits"):
        describe_dataset(leaking_pairs, {}, published=False)
    assert describe_dataset(leaking_pairs, {}, published=True)["findings"]


def test_given_splits_are_kept_and_dev_is_sampled_from_training(tmp_path):
    rows = [(*row, "Test" if row[0].startswith("ba") else "train") for row in make_topic_pairs()]
    pairs, _ = read_and_split(tmp_path, rows, (*HEADER, "split"))
    assert (pairs["split"] == "test").equals(pairs["lemma"].str.startswith("ba"))
    assert "dev" in set(pairs["split"])


def test_extra_training_pairs_never_contain_a_held_out_sentence(tmp_path):
    pairs, _ = read_and_split(tmp_path, make_topic_pairs())
    held_out = pairs[pairs["split"] == "test"].head(3)
    extra_pairs = held_out.assign(pair_id=list("abc"), context1=held_out["context1"] + " too")
    extra_pairs = pd.concat(
        [
            extra_pairs.assign(context2=extra_pairs["context2"].str.upper()),
            extra_pairs.assign(pair_id=list("def"), context2="new " + extra_pairs["context2"]),
        ]
    )
    kept, rejects = extend_training_pairs(pairs, extra_pairs)
    assert (list(rejects["pair_id"]), list(kept["pair_id"][len(pairs) :])) == (list("abc"), list("def"))


@pytest.mark.parametrize("method", ["unseen-lemmas", "seen-senses"])
def test_pairs_from_glosses_are_balanced_and_true_only_with_a_shared_sense(method):
    rows = make_topic_rows()
    rows += [(lemma, f"{lemma}ic thing of music", context) for lemma, _, context in random.Random(0).sample(rows, 60)]
    gloss_pairs = build_lexicon(rows, split_settings=SplitSettings(method=method, dev=0.2, test=0.2)).pairs
    true_pairs = gloss_pairs[gloss_pairs["label"]].groupby("context_id")
    senses, uses = true_pairs["sense_id"].agg(set), true_pairs[["context", "target_start", "split", "lemma"]].first()
    pairs = make_wic_pairs(gloss_pairs, "en", pairs_per_lemma=6)
    for pair in pairs.itertuples():
        assert pair.label == bool(senses[pair.origin1] & senses[pair.origin2])
        assert tuple(uses.loc[pair.origin1]) == (pair.context1, pair.start1, pair.split, pair.lemma)
        assert tuple(uses.loc[pair.origin2]) == (pair.context2, pair.start2, pair.split, pair.lemma)
    assert set(pairs.groupby("split")["label"].mean()) == {0.5}
    assert pairs.groupby(["split", "lemma"]).size().max() == 6
    pd.testing.assert_frame_equal(make_wic_pairs(gloss_pairs.iloc[::-1], "en", pairs_per_lemma=6), pairs)
    limited_pairs = make_wic_pairs(gloss_pairs, "en", pairs_per_lemma=6, max_train_pairs=20).query("split == 'train'")
    assert (len(limited_pairs), limited_pairs["lemma"].nunique() >= 10) == (20, True)


def test_spellings_of_one_lemma_share_a_split(tmp_path):
    rows = [
        (f"{article}{lemma}", f"هذا {article}{lemma} كبير", f"ذلك {article}{lemma} صغير", "T")
        for lemma in ("رأس", "قلم", "باب", "بيت", "جبل", "نهر")
        for article in ("", "ال")
    ]
    splits = read_and_split(tmp_path, rows, code="ar", dev=0.3, test=0.3)[0]["split"].tolist()
    assert len(splits) == len(rows)
    assert splits[::2] == splits[1::2]
