import pytest

from wsd_core.errors import InputError
from wsd_core.settings import SourceSettings
from wsd_core.sheets.reading import read_lines, read_sheet
from wsd_core.sources import detect_format
from wsd_core.sources.table import LAYOUT

ARABIC_ROWS = [["عين", "عضو البصر", "دمعت عين الطفل"], ["علم", "راية البلاد", "رفع الجندي العلم"]]
RUSSIAN_ROWS = [["ключ", "источник воды", "В лесу бьёт холодный ключ"], ["лук", "оружие", "Он натянул лук"]]
POLISH_ROWS = [["zamek", "średniowieczna budowla", "Książę mieszkał w zamku na źródłach"]]
GREEK_ROWS = [["Άνοιξη", "εποχή του χρόνου", "Η Άνοιξη ήρθε νωρίς φέτος"]]


def get_header_error(tmp_path, text, encoding="utf-8", code_page="cp1256"):
    (tmp_path / "words.csv").write_bytes(text.encode(encoding))
    with pytest.raises(InputError) as exception_info:
        detect_format(tmp_path / "words.csv", SourceSettings(path="-"), code_page)
    return str(exception_info.value)


@pytest.mark.parametrize(
    ("rows", "code_page", "encoding"),
    [
        *((ARABIC_ROWS, "cp1256", encoding) for encoding in ("cp1256", "iso8859-6")),
        *((RUSSIAN_ROWS, "cp1251", encoding) for encoding in ("cp1251", "koi8-r", "iso8859-5", "cp866")),
        *((POLISH_ROWS, "cp1250", encoding) for encoding in ("cp1250", "iso8859-2")),
        *((GREEK_ROWS, "cp1253", encoding) for encoding in ("cp1253", "iso8859-7")),
    ],
)
def test_a_legacy_encoding_under_an_ascii_header(tmp_path, rows, code_page, encoding):
    (tmp_path / "words.csv").write_bytes("\n".join(["lemma,gloss,context", *map(",".join, rows)]).encode(encoding))
    table = read_sheet(tmp_path / "words.csv", LAYOUT, code_page=code_page)
    assert [[row.get_text(column) for column in ("lemma", "gloss", "context")] for row in table.rows] == rows


@pytest.mark.parametrize("title", ["", "My dictionary\n\n", "My dictionary,,\n"])
@pytest.mark.parametrize("separator", [",", "\t", ";"])
def test_header_error_lists_actual_and_missing_columns(tmp_path, title, separator):
    rows = (
        "Head,Sharh,Mithal\nقلم,أداة للكتابة، والرسم، والتخطيط، والتلوين,كتب بالقلم\nword,مدخل، أو باب، أو سور,أغلقه\n"
    )
    message = get_header_error(tmp_path, (title + rows).replace(",", separator))
    assert "The closest row has 'Head', 'Sharh', 'Mithal'." in message
    assert message.endswith("--column lemma=NAME --column gloss=NAME --column context=NAME.")
    assert "UTF-8" not in message


@pytest.mark.parametrize(
    ("header", "missing_column"),
    [
        ("lemma,sentence2,label", "context1"),
        ("word,Context 1,tag", "context2"),
        ("الكلمة,الجملة 1", "context2"),
        ("sentence1,sentence2,label", "lemma"),
        ("lemma,sentence,label", "gloss"),
        ("conceptId,arabicSynset,gloss", "context"),
        ("Undiac_lemma,Gloss,Target,Example,Label", "is_training"),
    ],
)
def test_header_error_describes_the_closest_layout(tmp_path, header, missing_column):
    message = get_header_error(tmp_path, f"{header}\n")
    assert message.endswith(f"with --column {missing_column}=NAME.")
    assert "UTF-8" not in message


def test_the_encoding_is_named_only_if_it_may_be_the_cause(tmp_path):
    assert "check the language" in get_header_error(tmp_path, "الكلمة,المعنى,المثال\n", "cp1256", "cp1252")
    assert "garbled" in get_header_error(tmp_path, "الكلمة,المعنى,المثال\n".encode().decode("cp1256"))


def test_a_legacy_character_at_the_end_of_a_large_file_determines_the_encoding(tmp_path):
    (tmp_path / "words.txt").write_bytes(("a line\n" * 50_000 + "un café crème").encode("cp1252"))
    assert read_lines(tmp_path / "words.txt", "cp1252")[-1] == "un café crème"


def test_binary_data_is_not_decoded(tmp_path):
    assert "is not UTF-8, UTF-16 or Windows-1256 text" in get_header_error(tmp_path, "\x01\x02\x03" * 20)
