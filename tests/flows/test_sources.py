"""Building a dataset from each kind of source."""

import pytest

from flows import api
from storage.datasets import read_pairs
from tests.flows.steps import run_build_steps
from tests.lexicons import FRENCH_WORDNET, format_wordnet_xml, write_csv
from wsd_core.errors import InputError

HEADER = (
    "Concept_id",
    "Diac_lemma",
    "Undiac_lemma",
    "Gloss",
    "Target",
    "Example",
    "Is_training",
    "Label",
    "lemma_id",
    "POS",
)


def create_published_rows():
    """Return rows in the layout of ArabGlossBERT's pair file, with defects that would fail the audit of a lexicon."""
    eye, spring = (1, "عَيْن", "عين", "عُضْوُ الإبصار"), (2, "عَيْن", "عين", "نبع ماء")
    rows = [
        (*sense, "عين", f"المعين له عين رقم {index}", 1, int(sense is eye), 7, "اسم")
        for index in range(60)
        for sense in (eye, spring)
    ]
    rows += [(*spring, "عين", " المعين له عين رقم 1", 0, 0, 7, "اسم")] * 2
    rows += [(*eye, "", "فتح عينيه", 0, 1, 7, "اسم"), (*eye, "عين", "لا شيء هنا", 0, 1, 7, "اسم")]
    return [
        *rows,
        (*spring, "عين", "عين بلا معنى صحيح", 1, 0, 7, "اسم"),
        (*eye, "عين", "عين بلا معنى صحيح", 1, 0, 7, "اسم"),
    ]


@pytest.mark.usefixtures("server")
def test_published_pairs_keep_every_row_and_can_be_trained_on(tmp_path, letter_backbone):
    rows = create_published_rows()
    overrides = [f"train.backbone={letter_backbone}", "train.steps=3"]
    result = api.run(write_csv(tmp_path / "pairs.csv", rows, HEADER), workspace=tmp_path / "w", overrides=overrides)
    pairs = read_pairs(result.dataset)
    kept_rows = zip(pairs["gloss"], pairs["context"], pairs["split"] != "test", pairs["label"], strict=True)
    assert sorted(kept_rows) == sorted((row[3], row[5], bool(row[6]), bool(row[7])) for row in rows)
    assert pairs["pair_id"].is_unique
    assert result.counts["dev"] > 0
    assert pairs[pairs["split"] != "test"].groupby("context")["split"].nunique().max() == 1
    assert {pair.context[pair.target_start : pair.target_end] for pair in pairs.itertuples()} == {"عين", "عينيه", ""}
    assert pairs.loc[pairs["context"].str.startswith("المعين"), "target_start"].eq(10).all()
    assert any("no context in two splits" in finding for finding in result.dataset.manifest.details["findings"])
    assert result.scores.manifest.details["metrics"]["subsets"]["all"]["pairs"] == 4


def test_a_wordnet_supplies_its_language_and_licence(tmp_path):
    (tmp_path / "mini.xml").write_text(format_wordnet_xml(FRENCH_WORDNET), encoding="utf-8")
    manifest = run_build_steps(tmp_path / "mini.xml", tmp_path / "w").manifest
    assert (manifest.language, manifest.sources[0].licence, manifest.counts["true_pairs"]) == ("fr", "CC0 (Test 1)", 2)


def test_the_method_and_the_lemmatiser_are_settings_and_in_the_manifest(tmp_path, real_data):
    lexicon = write_csv(tmp_path / "own.csv", [("سفير", "مبعوث", "جاء السفراء"), ("كتاب", "صحف", "قرأت الكتب")])

    def build_lexicon(*overrides):
        dataset = run_build_steps(lexicon, tmp_path / "w", "language=ar", *overrides)
        return set(read_pairs(dataset)["lemma"]), dataset.manifest.details["alignment"]

    lemmas, alignment = build_lexicon()
    assert (lemmas, alignment["lemmatiser"], alignment["method"]) == ({"سفير", "كتاب"}, "farahidi", "combined")
    lemmas, alignment = build_lexicon(
        "align.lemmatiser=camel", f"align.database={real_data}/camel-morph/XYZ_msa_safiyr_v1.0.db"
    )
    assert (lemmas, alignment["lemmatiser"], len(alignment["versions"]["camel database"])) == ({"سفير"}, "camel", 64)
    with pytest.raises(InputError, match="2 target_not_found"):
        build_lexicon("align.method=substring")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("set", f"sense {index}", "") for index in range(1_001)], "'set' has 1,001 senses, and the limit is 1,000"),
        ([("set", f"sense {index % 1000}", f"set {index}") for index in range(20_001)], "could give 20,001,000 pairs"),
    ],
    ids=["senses", "pairs"],
)
def test_a_lexicon_past_a_limit_is_refused_before_alignment(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        run_build_steps(write_csv(tmp_path / "own.csv", rows), tmp_path / "w", "language=en")
    assert not (tmp_path / "w/steps/align").exists()


@pytest.mark.parametrize(
    ("second", "message"), [("b/own.csv", "2 sources are called 'own'"), ("b/pairs.csv", "cannot be mixed")]
)
def test_incompatible_sources_are_refused(tmp_path, second, message):
    (tmp_path / "b").mkdir()
    for name in ("own.csv", "b/own.csv"):
        write_csv(tmp_path / name, [("عين", "نبع", "عين جارية")])
    write_csv(tmp_path / "b/pairs.csv", create_published_rows(), HEADER)
    (tmp_path / "two.toml").write_text(f'language = "ar"\n[[source]]\npath = "own.csv"\n[[source]]\npath = "{second}"')
    with pytest.raises(InputError, match=message):
        run_build_steps(tmp_path / "two.toml", tmp_path / "w")
