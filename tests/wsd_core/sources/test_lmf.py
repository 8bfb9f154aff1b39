import gzip
import io
import lzma
import tarfile

import pytest

from tests.lexicons import FRENCH_WORDNET, build_lexicon, format_wordnet_xml
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.sources import extract, lmf_archive

LEXICON_ATTRIBUTES = 'label="Test" email="none" license="CC0" version="1"'
EXTENSION = f"""<LexiconExtension id="more" language="fr" {LEXICON_ATTRIBUTES}><Extends id="mini-fr" version="1"/>
<ExternalSynset id="s2"><Example>Il mange des avocats.</Example></ExternalSynset></LexiconExtension>"""
ENGLISH_WORDNET = f"""<Lexicon id="mini-en" language="en-GB" {LEXICON_ATTRIBUTES}>
<LexicalEntry id="e"><Lemma writtenForm="ox" partOfSpeech="n"/><Sense id="e-1" synset="e1"/></LexicalEntry>
<Synset id="e1" ili=""><Definition>a bull</Definition></Synset></Lexicon>"""


@pytest.mark.parametrize("name", ["mini.xml", "mini.xml.gz"])
def test_senses_examples_and_forms_with_an_extension(tmp_path, name):
    text = format_wordnet_xml(FRENCH_WORDNET + EXTENSION).encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    dataset = build_lexicon(extract("auto", tmp_path / name), "fr")
    actual = [
        (pair.context[pair.target_start : pair.target_end], pair.gloss, pair.label)
        for pair in dataset.pairs.itertuples()
    ]
    assert sorted(actual) == [
        ("avocat", "fruit vert", False),
        ("avocat", "juriste qui plaide", True),
        ("avocats", "fruit vert", True),
        ("avocats", "juriste qui plaide", False),
        ("zyeux", "organe de la vue", True),
    ]
    assert set(zip(dataset.pairs["source"], dataset.pairs["pos"], strict=True)) == {("mini-fr", "NOUN")}


def test_multiple_wordnets_require_a_language_or_lexicon(tmp_path):
    path = tmp_path / "both.xml"
    path.write_text(format_wordnet_xml(FRENCH_WORDNET + ENGLISH_WORDNET), encoding="utf-8")
    with pytest.raises(InputError, match=r"mini-fr \(fr\), mini-en \(en-GB\). Choose one"):
        extract("auto", path)
    assert extract("auto", path, language_of("en"))["source_lemma"].tolist() == ["ox"]
    assert extract("auto", path, lexicon="mini-en")["source_lemma"].tolist() == ["ox"]


@pytest.mark.parametrize(
    "text",
    ["<words/>", "lemma,gloss", format_wordnet_xml("<Lexicon id='x'/>"), format_wordnet_xml(FRENCH_WORDNET)[:-60]],
)
def test_non_lmf_files_raise_input_error(tmp_path, text):
    (tmp_path / "bad.xml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match="not valid WN-LMF"):
        extract("auto", tmp_path / "bad.xml")


def create_document(body, language="en"):
    return format_wordnet_xml(f'<Lexicon id="toy" language="{language}" {LEXICON_ATTRIBUTES}>{body}</Lexicon>')


def create_entry(lemma, *senses, attributes="", pos="n"):
    """`senses` are pairs of a synset id and further attributes. A sense's id is LEMMA-SYNSET."""
    elements = "".join(
        f'<Sense id="{lemma}-{synset}" synset="{synset}" {sense_attributes}/>' for synset, sense_attributes in senses
    )
    opening_tags = f'<LexicalEntry id="{lemma}-{pos}" {attributes}><Lemma writtenForm="{lemma}" partOfSpeech="{pos}"/>'
    return f"{opening_tags}{elements}</LexicalEntry>"


def create_synset(synset_id, definition, *examples, attributes=""):
    elements = "".join(f"<Example>{example}</Example>" for example in examples)
    return f'<Synset id="{synset_id}" ili="" {attributes}><Definition>{definition}</Definition>{elements}</Synset>'


def read_entries(tmp_path, content, name="wordnet.xml"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return extract("auto", tmp_path / name)


def get_texts(entries):
    return list(zip(entries["source_gloss"], entries["source_context"], strict=True))


def create_tar(members, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


CRANE_ENTRY = create_entry("crane", ("bird", ""), ("machine", ""))
CAFE_DOCUMENT = create_document(create_entry("café", ("s", "")) + create_synset("s", "a bar", "a small café"))
CAFE_ROOT = CAFE_DOCUMENT[CAFE_DOCUMENT.index("<LexicalResource") :]


def test_examples_are_extracted_from_definitions(tmp_path):
    bird = create_synset("bird", 'a wading bird: "cranes nest here"')
    machine = create_synset("machine", 'a hoist; "the crane rose"; "two cranes" - A. Poet', "the crane rose")
    assert get_texts(read_entries(tmp_path, create_document(CRANE_ENTRY + bird + machine))) == [
        ("a wading bird", "cranes nest here"),
        ("a hoist", "the crane rose"),
        ("a hoist", "two cranes"),
    ]


def test_authors_and_stray_quotation_marks_are_removed(tmp_path):
    bird = create_synset("bird", "a wading bird; ; - William Blake", '"a crane stood"')
    machine = create_synset("machine", 'a hoist, "derrick"', 'the crane rose"', '"two cranes" - William Blake')
    assert get_texts(read_entries(tmp_path, create_document(CRANE_ENTRY + bird + machine))) == [
        ("a wading bird", "a crane stood"),
        ('a hoist, "derrick"', "the crane rose"),
        ('a hoist, "derrick"', "two cranes"),
    ]


@pytest.mark.parametrize(
    "entries",
    [
        create_entry("bank", ("a", 'n="0"'), ("b", 'n="1"'), ("c", 'n="2"')),
        create_entry("bank", ("c", ""), ("b", 'n="10"'), ("a", 'n="9"')),
        create_entry("Bank", ("b", 'n="2"'), attributes='index="bank"')
        + create_entry("bank", ("c", 'n="3"'), ("a", 'n="1"'), attributes='index="bank"'),
        create_entry("Bank", ("b", 'n="2"'), attributes='index="bank"', pos="s")
        + create_entry("bank", ("a", 'n="1"'), ("c", 'n="3"'), pos="a"),
        create_entry("Bank", ("a", ""), ("b", "")) + create_entry("bank", ("c", "")),
    ],
    ids=["from-zero", "partly-numbered", "one-index", "satellite", "unnumbered"],
)
def test_sense_rank_follows_n(tmp_path, entries):
    synsets = "".join(create_synset(name, f"sense {name}{name}", f"the {name} bank") for name in "cab")
    senses = build_lexicon(read_entries(tmp_path, create_document(entries + synsets)), "en").senses
    assert dict(zip(senses["sense_rank"], senses["gloss"], strict=True)) == {
        1: "sense aa",
        2: "sense bb",
        3: "sense cc",
    }


def test_a_definition_with_a_source_sense_belongs_to_that_sense(tmp_path):
    entries = "".join(create_entry(lemma, ("s", "")) for lemma in ("car", "auto", "ride"))
    definitions = (
        '<Definition sourceSense="car-s">a vehicle</Definition><Definition sourceSense="auto-s">a motor</Definition>'
    )
    for shared_definition, expected in {
        "": ["a vehicle", "a motor", "a vehicle; a motor"],
        "<Definition>on roads</Definition>": ["a vehicle; on roads", "a motor; on roads", "on roads"],
    }.items():
        document = create_document(f'{entries}<Synset id="s" ili="">{definitions}{shared_definition}</Synset>')
        assert read_entries(tmp_path, document)["source_gloss"].tolist() == expected


def test_unlexicalized_senses_and_synsets_are_rejected(tmp_path):
    entry = create_entry("bank", ("a", 'lexicalized="true"'), ("b", 'lexicalized="false"'), ("c", ""))
    synsets = [create_synset("a", "a lender", "the bank lends"), create_synset("b", "a shore", "a muddy bank")]
    synsets.append(create_synset("c", "a row", attributes='lexicalized="false"'))
    dataset = build_lexicon(read_entries(tmp_path, create_document(entry + "".join(synsets))), "en")
    assert dataset.senses["gloss"].tolist() == dataset.pairs["gloss"].tolist() == ["a lender"]
    assert dataset.rejects["reason"].tolist() == ["not_lexicalized"] * 2


@pytest.mark.parametrize(
    ("prolog", "encoding"),
    [
        ("<?xml version='1.0' encoding='utf-8'?>\n", "utf-8"),
        ('<?xml version="1.0" encoding="UTF-8" standalone="no"?>\r\n<!-- comment -->\r\n', "utf-8-sig"),
        ('<?xml version="1.0" encoding="UTF-16"?>', "utf-16"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "latin-1"),
        ("", "utf-8"),
        *((f"<!DOCTYPE LexicalResource SYSTEM 'WN-LMF-relaxed-{version}.dtd'>", "utf-8") for version in (1.0, 1.4)),
    ],
)
def test_any_well_formed_prolog_is_accepted(tmp_path, prolog, encoding):
    assert get_texts(read_entries(tmp_path, (prolog + CAFE_ROOT).encode(encoding))) == [("a bar", "a small café")]


def create_archives(document):
    members = {"toy/LICENSE": b"CC0", "toy/._toy.xml": b"\0", "toy/build.xml": b"<project/>", "toy/toy.xml": document}
    return {
        "toy.xml": document,
        "toy.xml.gz": gzip.compress(document),
        "toy.xml.xz": lzma.compress(document),
        "toy.tar.xz": create_tar(members, "w:xz"),
        "toy.tgz": create_tar(members, "w:gz"),
        "toy.tar": create_tar({"toy.xml.gz": gzip.compress(document)}),
    }


@pytest.mark.parametrize("name", create_archives(b""))
def test_archives_are_read_up_to_the_size_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(lmf_archive, "MAX_UNPACKED_BYTES", 20_000)
    content = create_archives(CAFE_DOCUMENT.encode())[name]
    assert get_texts(read_entries(tmp_path, content, name)) == [("a bar", "a small café")]
    with pytest.raises(InputError, match="not valid WN-LMF"):
        read_entries(tmp_path, content[:200], name)
    with pytest.raises(InputError, match="unpacks to more than 20,000 bytes"):
        read_entries(tmp_path, create_archives(CAFE_DOCUMENT.encode() + b" " * 20_000)[name], name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a bar", "x" * 1_000_000, "line 3: a <Definition> is longer than the limit of 10,000 characters"),
        ("a small", "x" * 10_000, "a <Example> is longer than the limit"),
        ('writtenForm="', 'writtenForm="' + "x" * 10_000, "the writtenForm of <Lemma> is longer than the limit"),
        ("<Synset", f"<!--{'x' * 3_000_000}--><Synset", "a tag or comment is longer than the limit"),
        ("<Synset", "<a>" * 100 + "<Synset", "nested more than 32 deep"),
        ("a bar", "a&nbsp;bar", "the entity &nbsp;"),
        ('synset="s"', 'synset="s" n="first"', "'first', which is not a non-negative integer"),
        ('synset="s"', "", "<Sense> has no synset attribute"),
        ("<Lemma", "<Other", "has no <Lemma>"),
        ("UTF-8", "unknown", "unknown encoding"),
    ],
    ids=lambda value: value[:20],
)
def test_an_invalid_document_error_reports_the_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read_entries(tmp_path, CAFE_DOCUMENT.replace(old, new))


def test_a_root_is_not_a_form(tmp_path):
    forms = '<Form writtenForm="kf"><Tag category="form">root</Tag></Form><Form writtenForm="cafés"/><Sense'
    assert read_entries(tmp_path, CAFE_DOCUMENT.replace("<Sense", forms))["forms"].tolist() == ["cafés"]


def test_escaped_markup_and_a_backquoted_example_are_removed(tmp_path):
    synset = (
        """<Synset id="s" ili=""><Definition>a stamp &amp;amp; its mark; `a wax seal'</Definition>"""
        "<Example>he broke the &lt;b&gt;seal&lt;/b&gt;</Example></Synset>"
    )
    (tmp_path / "a.xml").write_text(create_document(create_entry("seal", ("s", "")) + synset), encoding="utf-8")
    entries = extract("auto", tmp_path / "a.xml")
    assert set(entries["source_gloss"]) == {"a stamp & its mark"}
    assert list(entries["source_context"]) == ["he broke the seal", "a wax seal"]
