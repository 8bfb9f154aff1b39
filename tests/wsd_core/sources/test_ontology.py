"""Concepts written for these tests, in the layout of Birzeit's export."""

from itertools import cycle, product

import pytest

from tests.lexicons import build_lexicon, write_csv
from wsd_core.datasets.audit import audit
from wsd_core.languages import language_of
from wsd_core.settings import SplitSettings
from wsd_core.sources import extract

HEADER = ("conceptId", "arabicSynset", "englishSynset", "gloss", "example", "dataSourceId")


def extract_concepts(tmp_path, *rows):
    full_rows = [(number, synset, "NULL", gloss, example, 1) for number, (synset, gloss, example) in enumerate(rows)]
    return extract("auto", write_csv(tmp_path / "Concepts.csv", full_rows, HEADER))


@pytest.mark.parametrize(
    ("synset", "template", "context", "target"),
    [
        ("نَهْرٌ1", "سبحنا في ال_ صباحا", "سبحنا في النهر صباحا", "النهر"),
        ("الشَّمْسُ", "طلعت الـ_", "طلعت الشمس", "الشمس"),
        ("الشَّمْسُ", "نظرت ل_ مرة", "نظرت للشمس مرة", "للشمس"),
        ("الْكِتَابُ", "قرأت _اً جديدا", "قرأت كتابا جديدا", "كتابا"),
        ("مَدْرَسَةٌ", "بنى _اً جديدة", "بنى مدرسة جديدة", "مدرسة"),
        ("مَدْرَسَةٌ", "أحبت _ها", "أحبت مدرستها", "مدرستها"),
        ("سَيَّارَةٌ", "كثرت ال_ات هنا", "كثرت السيارات هنا", "السيارات"),
        ("لُغَة", "يوم لل_ الأم", "يوم للغة الأم", "للغة"),
        ("دَعَا", "ي_ ربه", "يدعو ربه", "يدعو"),
        ("بَيْت", "بين البيوت _ قديم", "بين البيوت بيت قديم", "بيت"),
        ("غُرْفَة_نَوْم", "في البيت _ واسعة", "في البيت غرفة نوم واسعة", "غرفة نوم"),
        ("رَمَى", "_ت البنت الكرة", "رمت البنت الكرة", "رمت"),
        ("كَتَبَ", "___ت البنت", "كتبت البنت", "كتبت"),
        ("بَيْت", "من _ إلى _ آخر", "من بيت إلى بيت آخر", "بيت"),
        ("سِكَّةُ حَدِيدٍ|القِطَارُ|قَاطِرَةٌ", "وصلت ال_ باكرا", "وصلت القاطرة باكرا", "القاطرة"),
    ],
)
def test_the_target_is_the_filled_slot_with_its_affixes(tmp_path, synset, template, context, target):
    [pair] = build_lexicon(extract_concepts(tmp_path, (synset, "شرح المعنى", template)), "ar").pairs.itertuples()
    assert (pair.context, pair.context[pair.target_start : pair.target_end], pair.methods) == (context, target, "slot")
    assert (pair.source, pair.lemma[-1].isdigit()) == ("arabic-ontology", False)


def test_every_synonym_is_a_sense_and_null_cells_are_blank(tmp_path):
    rows = ("بَيْت|دَار|مَنْزِل", "مكان السكن", "دخل ال_ مساء"), ("قَلَم", "أداة كتابة", "NULL"), ("NULL", "NULL", "NULL")
    dataset = build_lexicon(extract_concepts(tmp_path, *rows, ("نَهْر|وَادٍ", "مجرى ماء", "فاض النهر")), "ar")
    assert set(dataset.senses["lemma"]) == {"بيت", "دار", "منزل", "قلم", "نهر", "واد"}
    assert len(dataset.pairs) == 2
    assert sorted(dataset.rejects["reason"]) == ["empty_lemma", "target_is_synonym"]


@pytest.mark.parametrize("method", ["unseen-lemmas", "seen-senses"])
def test_a_template_is_in_one_split(tmp_path, method):
    lemmas = [first + second + "ر" for first in "جحخسشص" for second in "طعفقكم"]
    rows = [
        (lemma, f"معنى {lemma}", "|".join(f"رأيت ال_ {number} مرات" for number in range(lemma_index, lemma_index + 4)))
        for lemma_index, lemma in enumerate(lemmas)
    ]
    split_settings = SplitSettings(method=method, dev=0.3, test=0.3)
    dataset = build_lexicon(extract_concepts(tmp_path, *rows), "ar", split_settings=split_settings)
    assert dataset.pairs["split"].nunique() > 1
    assert dataset.pairs.groupby("template")["split"].nunique().max() == 1
    assert "no template in two splits" in audit(dataset.pairs, dataset.senses, language_of("ar"), split_settings)


def test_an_ambiguous_slot_rejects_the_example_and_keeps_the_sense(tmp_path):
    rows = ("مرصد", "مبنى لرصد النجوم", "زرناال_ مساء"), ("مرصد", "مكان الترقب", "وقف في ال _ طويلا")
    dataset = build_lexicon(extract_concepts(tmp_path, *rows), "ar", split_settings=SplitSettings(dev=0, test=0))
    assert dataset.rejects[["reason", "source_context"]].to_numpy().tolist() == [["ambiguous_slot", "زرناال_ مساء"]]
    assert len(dataset.senses) == 2
    assert set(dataset.pairs["context"]) == {"وقف في المرصد طويلا"}


def test_a_full_size_synthetic_file_builds_without_fused_words(tmp_path):
    row_count = 13_755
    words = ["م" + "".join(letters) for letters in product("بجحخدرزسشصطعفق", repeat=4)]
    # Each template, and its target for the lemma {}. None is for a row without a usable example.
    templates = {
        "زرنا ال_ مساء": "ال{}",
        "زرنا ال _ مساء": "ال{}",
        "صورة لل _ القديم": "لل{}",
        "_الورد بعد يومين": "{}",
        "في الورشة نجارونَ_": "{}",
        "رأيت _اً كبيرا": "{}ا",
        "من _ إلى _ آخر": "{}",
        "زرناال_ مساء": None,
        "NULL": None,
    }
    rows, expected_targets = [], {}
    for index, (template, target) in zip(range(row_count), cycle(templates.items())):
        lemma = words[index // 2]
        synonyms = words[-105:] if index == 8 else [f"مَ{lemma[1:]}ٌ{index % 2 + 1}", f"{lemma} كبير"]
        example = template if template == "NULL" else f"{template}، رقم {index}"
        rows.append((index, " | ".join(synonyms), "sailorâ€™s", f"شرح المعنى {words[index + 7_000]}", example, 1))
        if target:
            expected_targets[str(index)] = target.format(lemma)
    entries = extract("auto", write_csv(tmp_path / "Concepts.csv", rows, HEADER))
    dataset = build_lexicon(entries, "ar")
    true_pairs = dataset.pairs[dataset.pairs["label"]].itertuples()
    targets = {pair.context.split()[-1]: pair.context[pair.target_start : pair.target_end] for pair in true_pairs}
    assert targets == expected_targets
    assert (entries["source_ref"].nunique(), (entries["source_ref"] == "8").sum()) == (row_count, 105)
    assert dataset.rejects["reason"].value_counts().to_dict() == {"ambiguous_slot": row_count // len(templates)}
    assert "no template in two splits" in audit(dataset.pairs, dataset.senses, language_of("ar"), SplitSettings())
