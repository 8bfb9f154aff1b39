"""The real camel-tools analyser, on Camel Morph's one-lemma databases."""

import shutil

import cloudpickle
import pytest

from wsd_core.align.combine import align
from wsd_core.errors import InputError
from wsd_core.languages import language_of


def get_database_path(real_data, name):
    return real_data / f"camel-morph/XYZ_msa_{name}_v1.0.db"


@pytest.mark.parametrize(
    ("name", "lemma", "pos", "forms", "non_forms"),
    [
        ("safiyr", "سَفِير", "NOUN", "السفراء سفرائنا سفيرتهم وللسفيرين", "سفارة مسافر"),
        ("ramaY", "رَمَى", "VERB", "يرمون رمت رماه سنرميها", "مرمى الرماية"),
        # The default lemmatiser has this plural. It must not be used as a fallback.
        ("safiyr", "كِتَاب", "NOUN", "بكتابهم", "الكتب"),
    ],
)
def test_forms_come_from_the_named_database(real_data, name, lemma, pos, forms, non_forms):
    arabic = language_of("ar", "camel", str(get_database_path(real_data, name)))
    words = f"{forms} {non_forms}".split()
    assert [word for word in words if align(lemma, f"هنا {word}", arabic, pos=pos).accepted] == forms.split()


def test_the_installed_database_is_the_default_and_its_content_is_a_version(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("CAMELTOOLS_DATA", str(tmp_path))
    with pytest.raises(InputError, match="camel_data -i"):
        language_of("ar", "camel")
    installed_path = tmp_path / "data/morphology_db/calima-msa-r13/morphology.db"
    installed_path.parent.mkdir(parents=True)
    results = []
    for name in ("safiyr", "ramaY"):
        shutil.copyfile(get_database_path(real_data, name), installed_path)
        arabic = language_of("ar", "camel")
        results.append((align("سفير", "جاء السفراء", arabic).accepted, arabic.grammar.versions["camel database"]))
    assert [accepted for accepted, _ in results] == [True, False]
    assert results[0][1] != results[1][1]


def test_the_language_can_be_pickled_for_a_worker(real_data):
    arabic = language_of("ar", "camel", str(get_database_path(real_data, "safiyr")))
    assert align("سفير", "جاء السفراء", cloudpickle.loads(cloudpickle.dumps(arabic))).accepted


def test_an_invalid_database_file_is_rejected(tmp_path):
    (tmp_path / "words.db").write_text("lemma,gloss")
    with pytest.raises(InputError, match="not a camel-tools morphology database"):
        language_of("ar", "camel", str(tmp_path / "words.db"))
