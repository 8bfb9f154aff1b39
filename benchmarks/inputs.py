"""Benchmark input files. Each is created on first use, outside the timed section."""

import json
import os
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from functools import wraps
from itertools import groupby, islice, pairwise
from pathlib import Path
from xml.sax.saxutils import escape

from benchmarks import lexicons
from benchmarks.processes import EXECUTABLE
from tests import services
from tests.lexicons import format_wordnet_xml, write_csv, write_mcl_wic
from wsd_core.errors import InputError
from wsd_core.sources import get_installed_path

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
LATENCY_SECONDS = 0.05


class MissingInputError(Exception):
    """A benchmark input is not available on this machine."""


def cache_result(method):
    @wraps(method)
    def cached_method(self, *arguments):
        key = method.__name__, *arguments
        if key not in self.cache:
            self.cache[key] = method(self, *arguments)
        return self.cache[key]

    return cached_method


class InputFactory:
    def __init__(self, directory, runner, services):
        self.cache, self._directory, self._runner, self._services = {}, directory, runner, services
        directory.mkdir()

    def _create_path(self, name):
        (directory := self._directory / str(len(list(self._directory.iterdir())))).mkdir()
        return directory / name

    def write_recipe(self, source_format, path, language=None, **train_settings):
        lines = [f"language = {json.dumps(language)}"] if language else []
        sections = {"source": {"format": source_format, "path": str(path)}, "train": train_settings}
        for section, values in sections.items():
            lines += [f"[{section}]", *(f"{key} = {json.dumps(value)}" for key, value in values.items())]
        (file := self._create_path("recipe.toml")).write_text("\n".join(lines), encoding="utf-8")
        return str(file)

    def _run_command(self, *arguments):
        command = [EXECUTABLE, *arguments, "--json", f"--workspace={self._directory / 'workspace'}"]
        process = subprocess.run(command, env=self._runner.server_environment, capture_output=True, text=True)
        if process.returncode:
            raise MissingInputError(f"glossflow {arguments[0]} failed: {process.stderr.splitlines()[-1]}")
        return json.loads(process.stdout)

    def write_table(self, rows, header=("lemma", "gloss", "context")):
        return str(write_csv(self._create_path("table.csv"), rows, header))

    @cache_result
    def get_table(self, pair_count, language="en"):
        return self.write_table(lexicons.generate_dictionary(pair_count, language))

    @cache_result
    def get_dataset(self, pair_count, *overrides):
        options = (f"--set={override}" for override in overrides)
        return self._run_command("build", self.get_table(pair_count), "--language=en", *options)["dataset"]

    @cache_result
    def get_model(self, pair_count):
        return self._run_command(
            "train", self.write_recipe("dataset", self.get_dataset(pair_count), backbone=BACKBONE, steps=1)
        )["model"]

    def write_uses(self, count, language="en"):
        """Write the first `count` examples of the ambiguous lemmas in the generated dictionary."""
        words = (list(rows) for _, rows in groupby(lexicons.generate_dictionary(10**9, language), lambda row: row[0]))
        rows = ((lemma, text) for word in words if word[0][1] != word[-1][1] for lemma, _, text in word)
        return self.write_table(islice(rows, count), ("lemma", "context"))

    def write_sentences(self, count):
        texts = (context for *_, context in islice(lexicons.generate_dictionary(10**9), count))
        (file := self._create_path("sentences.txt")).write_text("\n".join(texts), encoding="utf-8")
        return str(file)

    @cache_result
    def get_endpoint(self, translator):
        """Return the URL of a local Apertium server, or of a mock of `translator` with `LATENCY_SECONDS` of latency."""
        if translator == "apertium":
            if not (services.APERTIUM_MODES / "eng-spa.mode").exists():
                raise MissingInputError("Debian's apertium-apy and apertium-eng-spa are not installed")
            return self._services.enter_context(services.serve_apertium())
        service_class = services.Azure if translator == "azure" else services.LibreTranslate
        return self._services.enter_context(service_class(latency=LATENCY_SECONDS)).url

    def write_lmf(self, pair_count):
        words, synsets = [], []
        for lemma, rows in groupby(lexicons.generate_dictionary(pair_count), lambda row: row[0]):
            senses = ""
            for gloss, uses in groupby(rows, lambda row: row[1]):
                senses += f'<Sense id="w{len(synsets)}" synset="s{len(synsets)}"/>'
                examples = "".join(f"<Example>{escape(context)}</Example>" for *_, context in uses)
                synsets.append(
                    f'<Synset id="s{len(synsets)}" ili=""><Definition>{gloss}</Definition>{examples}</Synset>'
                )
            lemma_element = f'<Lemma writtenForm="{lemma}" partOfSpeech="n"/>'
            words.append(f'<LexicalEntry id="e{len(words)}">{lemma_element}{senses}</LexicalEntry>')
        attributes = 'id="generated" label="Generated" language="en" email="none" license="CC0" version="1"'
        text = format_wordnet_xml(f"<Lexicon {attributes}>{''.join(words + synsets)}</Lexicon>")
        (file := self._create_path("wordnet.xml")).write_text(text, encoding="utf-8")
        return str(file)

    def write_ontology(self, pair_count):
        rows = enumerate(lexicons.generate_dictionary(pair_count, "ar"))
        concepts = (
            (index, lemma, gloss, f" {text} ".replace(f" {lemma} ", " _ ").strip())
            for index, (lemma, gloss, text) in rows
        )
        return self.write_table(concepts, ("conceptId", "arabicSynset", "gloss", "example"))

    def write_published_pairs(self, pair_count):
        words = (list(rows) for _, rows in groupby(_generate_uninflected_rows("ar"), lambda row: row[0]))
        rows = (
            (lemma, gloss, lemma, context, int(index % 10 > 0), int(gloss == true_gloss))
            for index, word in enumerate(words)
            for lemma, true_gloss, context in word
            for gloss in dict.fromkeys(row[1] for row in word)
        )
        return self.write_table(
            islice(rows, pair_count), ("Undiac_lemma", "Gloss", "Target", "Example", "Is_training", "Label")
        )

    def write_wic_table(self, pair_count):
        return self.write_table(_generate_sentence_pairs(pair_count), ("lemma", "context1", "context2", "label"))

    def write_mcl_wic(self, pair_count):
        rows, directory = list(_generate_sentence_pairs(pair_count)), self._create_path("mcl-wic")
        splits = {
            "training": rows[: -pair_count // 5],
            "dev": rows[-pair_count // 5 : -pair_count // 10],
            "test": rows[-pair_count // 10 :],
        }
        for name, split_rows in splits.items():
            write_mcl_wic(directory, f"{name}.en-en", split_rows)
        return str(directory)

    def write_source_sample(self, source_format):
        """Write a small subset of the installed source `source_format`, and return its path."""
        source_path = Path(get_installed_source_path(source_format))
        file = self._create_path(source_path.name)
        if source_format == "arramooz":
            with closing(sqlite3.connect(shutil.copy(source_path, file))) as database, database:
                database.execute("DELETE FROM nouns WHERE id % 100 > 0")
            return str(file)
        if source_path.is_dir():
            raise MissingInputError(f"NLTK's {source_format} is not installed as a zip")
        with zipfile.ZipFile(source_path) as source_zip, zipfile.ZipFile(file, "w") as sample_zip:
            for name in source_zip.namelist():
                if name.endswith("index.sense"):
                    sample_zip.writestr(name, b"".join(source_zip.read(name).splitlines(keepends=True)[::100]))
                elif "tagfiles/" not in name or name.endswith("br-a01.xml"):
                    sample_zip.writestr(name, source_zip.read(name))
        return str(file)


def _generate_uninflected_rows(language):
    """Yield the rows whose example contains the exact lemma, which can therefore be the target."""
    return (row for row in lexicons.generate_dictionary(10**9, language) if f" {row[0]} " in f" {row[2]} ")


def _generate_sentence_pairs(count):
    neighbours = pairwise(_generate_uninflected_rows("en"))
    return islice(
        (
            (first[0], first[2], second[2], first[1] == second[1])
            for first, second in neighbours
            if first[0] == second[0]
        ),
        count,
    )


def get_installed_source_path(source_format):
    try:
        return get_installed_path(source_format)
    except InputError as error:
        raise MissingInputError(error) from error


def get_public_data_path(name):
    if not (file := Path(os.environ.get("GLOSSFLOW_TEST_DATA", ""), name).resolve()).exists():
        raise MissingInputError(f"GLOSSFLOW_TEST_DATA does not name a directory with {name}")
    return str(file)
