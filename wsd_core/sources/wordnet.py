"""Reader for Princeton WordNet. It parses the data files of NLTK's corpus directly, since NLTK's reader is slow."""

import os
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wsd_core.errors import InputError
from wsd_core.languages.language import Language
from wsd_core.settings import SourceSettings
from wsd_core.shards import for_each_row
from wsd_core.sources.entries import Credit, Lexicon
from wsd_core.sources.quotations import split_definition
from wsd_core.tables import build_table_from_rows, map_rows, map_unique_texts

CREDIT = Credit(name="wordnet", licence="WordNet 3.0 licence (Princeton University)")
_FILE_STEM_BY_POS = {"NOUN": "noun", "VERB": "verb", "ADJ": "adj", "ADV": "adv"}
_POS_BY_SYNSET_TYPE = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}
# Only a satellite adjective, of type 5, has a head word.
_SENSE_KEY = re.compile(r"[^%A-Z]+%(?:[1-4]:\d\d:\d\d::|5:\d\d:\d\d:[^:]+:\d\d)")
_SENSE_INDEX_LINE = r"^(?P<key>(?P<lemma>[^% ]+)%(?P<synset_type>\d)\S*) (?P<offset>\d+) (?P<number>\d+) "
# An adjective's syntactic position, such as (p) for predicative.
_ADJECTIVE_MARKER = re.compile(r"\(\w+\)")

type _CorpusDirectory = Path | zipfile.Path


def list_nltk_directories() -> list[Path]:
    """Return NLTK's data search path, without importing NLTK, which costs seconds and 100 MB."""
    configured_directories = [directory for directory in os.environ.get("NLTK_DATA", "").split(os.pathsep) if directory]
    roots = ["~", sys.prefix, f"{sys.prefix}/share", f"{sys.prefix}/lib"]
    roots += ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"]
    return [
        Path(directory).expanduser()
        for directory in [*configured_directories, *(f"{root}/nltk_data" for root in roots)]
    ]


def find_nltk_corpus(corpus: str) -> str:
    for root in list_nltk_directories():
        for name in (f"{corpus}.zip", corpus):
            if (path := Path(root, "corpora", name)).exists():
                return str(path)
    raise InputError(
        f"NLTK's {corpus} corpus is not installed. Fetch it with: {sys.executable} -m nltk.downloader {corpus}"
    )


def get_default_path() -> str:
    return find_nltk_corpus("wordnet")


def find_unknown_keys(sense_keys: set[str]) -> list[str]:
    """Return the `sense_keys` that WordNet 3.0 lacks. If it is not installed, only their syntax can be checked."""
    try:
        path = Path(get_default_path())
    except InputError:
        return sorted(key for key in sense_keys if not _SENSE_KEY.fullmatch(key))
    with _open_corpus(path) as corpus:
        return sorted(sense_keys.difference(_read_lines(corpus, "index.sense").str.partition(" ")[0]))


def parse_key_pos(sense_key: str) -> str:
    return _POS_BY_SYNSET_TYPE.get(sense_key.partition("%")[2][:1], "")


def read(path: Path, source: SourceSettings, language: Language | None) -> Lexicon:
    return Lexicon(read_entries(path), CREDIT)


def read_entries(path: Path) -> pd.DataFrame:
    with _open_corpus(path) as corpus:
        return _parse_entries(corpus)


@contextmanager
def _open_corpus(path: Path) -> Iterator[_CorpusDirectory]:
    try:
        yield path if path.is_dir() else zipfile.Path(path, "wordnet/")
    except (OSError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} is not NLTK's WordNet corpus, or is damaged: {error}.") from error


def _read_lines(directory: _CorpusDirectory, name: str) -> pd.Series:
    text = pa.array([(directory / name).read_bytes()], pa.large_string())
    text.validate(full=True)
    lines = pd.Series(pd.array(pc.split_pattern(text, "\n").flatten(), dtype="str")).str.rstrip()
    # Indented lines are the licence.
    return lines[(lines != "") & ~lines.str.startswith(" ")]


def _parse_entries(directory: _CorpusDirectory) -> pd.DataFrame:
    senses = (
        _parse_sense_index(_read_lines(directory, "index.sense"))
        .merge(_read_irregular_forms(directory), how="left")
        .fillna({"forms": ""})
    )
    data_tables = [
        _read_lines(directory, f"data.{name}").to_frame("line").assign(pos=pos)
        for pos, name in _FILE_STEM_BY_POS.items()
    ]
    lines = pd.concat(data_tables, ignore_index=True)
    synsets = for_each_row(
        lines[["line"]], _parse_synset, dict.fromkeys(("offset", "words", "gloss", "examples"), "str")
    )
    senses = senses.merge(synsets.assign(pos=lines["pos"]), how="left", on=["pos", "offset"])
    if (lacks_synset := senses["words"].isna()).any():
        raise ValueError(f"{senses['key'][lacks_synset].iloc[0]} has no synset")
    # The index is in lower case; the synset has the lemma in its original case.
    has_capitals = senses["words"] != senses["words"].str.lower()
    senses.loc[has_capitals, "lemma"] = map_rows(senses.loc[has_capitals, ["lemma", "words"]], _restore_case)
    examples = pc.split_pattern(pa.array(senses["examples"]), "\n")
    rows = senses[["key", "lemma", "pos", "gloss", "forms"]].take(pc.list_parent_indices(examples).to_numpy())
    return pd.DataFrame(
        {
            "source_ref": rows["key"].array,
            "source_lemma": rows["lemma"].str.replace("_", " ").array,
            "pos": rows["pos"].array,
            "source_gloss": rows["gloss"].array,
            "source_context": pd.array(pc.list_flatten(examples), dtype="str"),
            "forms": rows["forms"].array,
        }
    )


def _parse_sense_index(lines: pd.Series) -> pd.DataFrame:
    """Return the senses in the `lines` of index.sense, sorted by lemma, pos and frequency rank."""
    fields = pc.extract_regex(pa.array(lines), _SENSE_INDEX_LINE)
    if fields.null_count:
        raise ValueError("index.sense has a malformed line")
    senses: pd.DataFrame = pa.Table.from_struct_array(fields).to_pandas()
    senses = senses.assign(pos=map_unique_texts(senses["synset_type"], _POS_BY_SYNSET_TYPE.__getitem__)).astype(
        {"number": "int32"}
    )
    order = pc.sort_indices(pa.table(senses), [(name, "ascending") for name in ("lemma", "pos", "number", "key")])
    return senses.take(order.to_numpy())


def _parse_synset(line: str) -> tuple[str, str, str, str]:
    """Return the offset, words, definition and newline-separated examples in a `line` of a data file."""
    head, _, text = line.partition("|")
    offset, _, _, word_count, remaining_fields = head.split(maxsplit=4)
    end = 2 * int(word_count, 16)
    gloss, examples = split_definition(text.strip())
    return offset, " ".join(remaining_fields.split(maxsplit=end)[:end:2]), gloss, "\n".join(examples)


def _restore_case(lemma: str, words: str) -> str:
    unmarked_words = _ADJECTIVE_MARKER.sub("", words)
    return unmarked_words.split()[unmarked_words.lower().split().index(lemma)]


def _read_irregular_forms(directory: _CorpusDirectory) -> pd.DataFrame:
    forms = defaultdict(list)
    for pos, name in _FILE_STEM_BY_POS.items():
        for form, *lemmas in map(str.split, _read_lines(directory, f"{name}.exc")):
            for lemma in lemmas:
                forms[lemma, pos].append(form.replace("_", " "))
    rows = ((*lemma_and_pos, "|".join(word_forms)) for lemma_and_pos, word_forms in forms.items())
    return build_table_from_rows(rows, dict.fromkeys(("lemma", "pos", "forms"), "str"))
