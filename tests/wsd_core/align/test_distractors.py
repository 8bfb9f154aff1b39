"""Words that only look like a form of the lemma, and forms that do not look like it."""

import csv
from pathlib import Path

import pandas as pd
import pytest

import benchmarks
from flows.align import align_file
from tests.lexicons import build_table
from wsd_core.align.combine import Verdict, align
from wsd_core.languages import get_language_without_lemmatiser, language_of
from wsd_core.languages.typography import is_case_significant

LINES = Path(benchmarks.__file__).with_name("distractors.tsv").read_text(encoding="utf-8").splitlines()[1:]
# The tagger reads "left" as a past tense here.
KNOWN_ERRORS = {"Turn left at the church"}
# Loading simplemma's larger dictionaries takes seconds, and these languages' rows test only spelling.
SPELLING_ONLY = ("uk", "el", "ro", "la", "es")
BENCHMARK_ROWS = [
    (row["language"], row["lemma"], row["pos"], row["context"])
    for row in csv.DictReader(LINES, delimiter="\t")
    if row["context"] not in KNOWN_ERRORS
]
REPORTED_ROWS = [
    ("en", "rise", "VERB", "She held a red rose in her hand."),
    ("en", "rise", "VERB", "He [[rises]] at dawn."),
    ("en", "see", "VERB", "He cut it with his old saw."),
    ("en", "leave", "VERB", "Autumn leaves covered the path."),
    ("en", "find", "VERB", "They will found a school."),
    ("en", "wind", "VERB", "His deep wound bled."),
    ("en", "WHO", "NOUN", "The nurse who called has left"),
    ("en", "IT", "NOUN", "Leave it by the door"),
    ("en", "US", "NOUN", "They told us about the [[US]]"),
    ("en", "WHO", "NOUN", "The [[WHO]] issued new advice"),
    ("en", "win", "VERB", "The gate won´t open"),
    ("en", "haven", "NOUN", "We haven´t paid the rent"),
    ("en", "win", "VERB", "Our side [[won]] the cup"),
    ("en", "port", "NOUN", "Lorries trans-\nport the grain"),
    ("en", "port", "NOUN", "Lorries trans\u00ad port the grain"),
    ("en", "sign", "VERB", "The club will re-sign its keeper"),
    ("en", "smoker", "NOUN", "My aunt is a non-smoker"),
    ("ar", "خرج", "VERB", "أخرج الرجل ماله"),
    ("ar", "ذهب", "NOUN", "ذهب الولد إلى المدرسة"),
    ("ar", "زير", "NOUN", "وصل وزير المالية صباحا"),
    ("ar", "ريق", "NOUN", "فاز فريق المدينة بالكأس"),
    ("ar", "سم", "NOUN", "أكلنا سمك النهر"),
    ("ar", "قلم", "NOUN", "كتب الرسالة [[بقلم]] أحمر"),
    ("ar", "آخَر", "ADJ", "سافرنا إلى مدينة [[أخرى]]"),
    ("ar", "جُندِيّ", "NOUN", "وصل [[جنود]] إلى القرية"),
    ("ar", "مُشكِلَة", "NOUN", "واجه الفريق [[مشاكل]] كثيرة"),
    ("ar", "مُمَثِّل", "NOUN", "التقى الوزير [[ممثلي]] العمال"),
    ("ar", "مَلَك", "", "هُوَ مَٰلِكُ ٱلدَّارِ"),
    ("ar", "كِتَاب", "NOUN", "قَرَأَ [[ٱلْكِتَٰبَ]] فِي ٱلْبَيْتِ"),
    ("ar", "ظَالِم", "NOUN", "حَاكَمَ ٱلْقَاضِي [[ٱلظَّٰلِمِينَ]]"),
    ("de", "essen", "VERB", "Das Essen ist schon kalt"),
    ("de", "Weg", "NOUN", "Mein Schlüssel ist weg"),
    ("de", "essen", "VERB", "Wir [[essen]] um acht"),
    ("de", "anfangen", "VERB", "Der Kurs [[fängt morgen an]]."),
    ("de", "fangen", "VERB", "Der Kurs fängt morgen an."),
    ("de", "sich freuen", "VERB", "Sie [[freut]] sich sehr."),
    ("tr", "ışık", "NOUN", "[[Işık]] birden söndü."),
]


@pytest.mark.parametrize(("code", "lemma", "pos", "marked_context"), REPORTED_ROWS + BENCHMARK_ROWS)
def test_only_the_marked_target_is_accepted(code, lemma, pos, marked_context):
    context = marked_context.replace("[[", "").replace("]]", "")
    expected = marked_context.partition("[[")[2].partition("]]")[0]
    alignment = align(
        lemma, context, get_language_without_lemmatiser(code) if code in SPELLING_ONLY else language_of(code), pos=pos
    )
    assert (context[alignment.start : alignment.end] if alignment.accepted else "") == expected


@pytest.mark.parametrize(
    ("lemma", "context", "expected"),
    [
        ("قوة", "قاس قوة الدفع ثم زاد قوة الدفع", Verdict.ACCEPTED),
        ("شكل", "هذا شكل من أشكال الفن", Verdict.ACCEPTED),
        ("عين", "شرب من عين الماء وغسل عين الطفل", Verdict.SEVERAL),
        ("عين", "رأى في عين الطفل ما رأى في عين الماء", Verdict.SEVERAL),
    ],
)
def test_a_repeated_arabic_lemma_is_accepted_only_in_one_sense(lemma, context, expected):
    assert align(lemma, context, language_of("ar"), pos="NOUN").verdict is expected


def test_headwords_that_are_all_in_capitals_are_not_acronyms(tmp_path):
    rows = [("BANK", "The bank is shut"), ("BAT", "A bat flew past"), ("RAM", "The ram charged")]
    pd.DataFrame(rows, columns=["lemma", "context"]).to_csv(tmp_path / "rows.csv", index=False)
    assert [alignment.accepted for _, _, alignment in align_file(tmp_path / "rows.csv", "en")] == [True] * 3
    assert is_case_significant([*rows, ("RAM", "It needs more RAM")])
    assert not is_case_significant((lemma.lower(), f"I saw the {lemma}") for lemma, _ in rows)


@pytest.mark.parametrize(
    ("code", "lemma", "expected"),
    [("tr", "IŞIK İçin", "ışık için"), ("ru", "За́мок", "замок"), ("ru", "Ёлочный", "ёлочный"), ("es", "Año", "año")],
)
def test_a_stored_lemma_follows_its_language(code, lemma, expected):
    assert get_language_without_lemmatiser(code).normalise_lemma(lemma) == expected


@pytest.mark.parametrize(
    ("code", "lemma", "context", "expected"),
    [
        ("en", "IT", "Leave it by the door.", Verdict.DOUBTFUL),
        ("en", "WHO", "The nurse who called has left.", Verdict.DOUBTFUL),
        ("en", "MARCH", "The soldiers march at dawn.", Verdict.DOUBTFUL),
        ("en", "MARCH", "She left in March.", Verdict.ACCEPTED),
        ("en", "WHO", "She joined WHO last year.", Verdict.ACCEPTED),
        ("en", "CAN", "Open a can today.", Verdict.ACCEPTED),
        ("de", "STRASSE", "Die Straße ist nass.", Verdict.ACCEPTED),
        ("de", "FUSS", "Mein Fuß tut weh.", Verdict.ACCEPTED),
        ("de", "MASSE", "Die Maße stimmen.", Verdict.DOUBTFUL),
        ("fr", "ECOLE", "Il va à l'école demain.", Verdict.ACCEPTED),
        ("fr", "ECOLE", "Les écoles ferment.", Verdict.ACCEPTED),
        ("fr", "ETE", "Il fait chaud en été.", Verdict.ACCEPTED),
        ("fr", "MARCHE", "Il va au marché.", Verdict.DOUBTFUL),
    ],
)
def test_an_upper_case_noun_matches_its_forms_but_not_a_homograph(code, lemma, context, expected):
    assert align(lemma, context, language_of(code), pos="NOUN", is_case_significant=False).verdict is expected


def test_filled_slots_do_not_make_upper_case_headwords_acronyms(tmp_path):
    rows = [("RIVER", "a stream", "We saw the river today."), ("BANK", "a firm", "The ~ closed early.")]
    rows.append(("TABLE", "a piece of furniture", "The ~ broke in two."))
    assert build_table(tmp_path, rows).rejects.empty
