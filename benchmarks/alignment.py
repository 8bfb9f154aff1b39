"""Evaluate each alignment method on MCL-WiC's gold spans, on negative examples and on dictionary examples."""

import csv
import json
import random
import time
from pathlib import Path
from typing import NamedTuple

lazy import farahidi
lazy import simplemma

from wsd_core.align.combine import align
from wsd_core.languages import language_of
from wsd_core.languages.language import Language

METHODS = ("substring", "cosine", "levenshtein", "lemmatisation", "vote", "combined")


class Use(NamedTuple):
    """`end == 0` marks a negative example, whose context does not contain the lemma."""

    lemma: str
    pos: str
    context: str
    start: int = 0
    end: int = 0


class AlignmentMetrics(NamedTuple):
    """All values are percentages."""

    accuracy: float
    accepted: float
    precision: float
    false_positive_rate: float


def read_mcl_wic_uses(data_directory: Path, name: str) -> list[Use]:
    """Return the unique targets in the MCL-WiC file `name`, such as dev/multilingual/dev.ar-ar."""
    rows = json.loads((data_directory / f"mcl-wic/{name}.data").read_text(encoding="utf-8"))
    return sorted(
        {
            Use(row["lemma"], row["pos"], row[f"sentence{side}"], int(row[f"start{side}"]), int(row[f"end{side}"]))
            for row in rows
            for side in (1, 2)
        }
    )


def add_negative_examples(uses: list[Use]) -> list[Use]:
    """Return `uses` plus lemmas paired with other lemmas' contexts. A few do contain the lemma and count as errors."""
    rng = random.Random(0)
    random_pairs = ((use, rng.choice(uses)) for use in uses * 4)
    return [*uses, *(Use(use.lemma, use.pos, other.context) for use, other in random_pairs if other.lemma != use.lemma)]


def read_dictionary_examples(code: str, file_name: str = "dictionary_examples.tsv") -> list[Use]:
    lines = Path(__file__).with_name(file_name).read_text(encoding="utf-8").splitlines()[1:]
    uses = []
    for row in (row for row in csv.DictReader(lines, delimiter="\t") if row["language"] == code):
        marked = row["context"]
        span = (marked.index("[["), marked.index("]]") - 2) if "[[" in marked else ()
        uses.append(Use(row["lemma"], row["pos"], marked.replace("[[", "").replace("]]", ""), *span))
    return uses


def evaluate_alignment(uses: list[Use], language: Language, method: str = "combined") -> AlignmentMetrics:
    """Evaluate `method` on `uses`. A predicted span is correct if it overlaps the gold span."""
    alignments = [(use, align(use.lemma, use.context, language, pos=use.pos, method=method)) for use in uses]
    positives = [
        (alignment.accepted, alignment.start is not None and alignment.start < use.end and use.start < alignment.end)
        for use, alignment in alignments
        if use.end
    ]
    return AlignmentMetrics(
        accuracy=_compute_percentage([is_correct for _, is_correct in positives]),
        accepted=_compute_percentage([accepted for accepted, _ in positives]),
        precision=_compute_percentage([is_correct for accepted, is_correct in positives if accepted]),
        false_positive_rate=_compute_percentage([alignment.accepted for use, alignment in alignments if not use.end]),
    )


def _compute_percentage(flags: list[bool]) -> float:
    return 100 * sum(flags) / len(flags) if flags else float("nan")


def _print_table(title: str, uses: list[Use], rows: dict[str, tuple[Language, str]]) -> None:
    target_count = sum(bool(use.end) for use in uses)
    print(f"\n{title}: {target_count:,} targets, and {len(uses) - target_count:,} contexts without their lemma\n")
    print("| Method | Right | Accepted | Right, of accepted | Accepted without the lemma |\n|---|---|---|---|---|")
    for name, (language, method) in rows.items():
        print(
            f"| {name} | " + " | ".join(f"{value:.2f}" for value in evaluate_alignment(uses, language, method)) + " |"
        )


def _print_lemmatisers(uses: list[Use]) -> None:
    """Print how often each offline Arabic lemmatiser returns the lemma of the gold word, and its speed."""
    arabic = language_of("ar")
    lemmatisers = {
        "farahidi": lambda word: [analysis.lemma for analysis in farahidi.analyze(word)],
        "simplemma": lambda word: [simplemma.lemmatize(word, lang="ar")],
    }
    try:
        from qalsadi.analex import Analex
    except ImportError:
        print("\nInstall qalsadi to see it beside the others.")
    else:
        analex = Analex()
        lemmatisers["qalsadi"] = lambda word: [case.get_original() for case in analex.check_word(word)]
    words = [(arabic.normalise(use.context[use.start : use.end]), arabic.compute_source_key(use.lemma)) for use in uses]
    print("\n| Lemmatiser | Has the lemma | ms a word |\n|---|---|---|")
    for name, lemmatise in lemmatisers.items():
        lemmatise("كتاب")
        start_time = time.perf_counter()
        hits = [lemma in map(arabic.compute_source_key, lemmatise(word)) for word, lemma in words]
        milliseconds = 1000 * (time.perf_counter() - start_time) / len(words)
        print(f"| {name} | {_compute_percentage(hits):.1f} | {milliseconds:.2f} |")


def print_accuracy(data_directory: Path) -> None:
    for code in ("ar", "en", "fr"):
        methods = {method: (language_of(code), method) for method in METHODS}
        without_lemmatiser = {"combined, with no lemmatiser": (language_of(code, "none"), "combined")}
        uses = read_mcl_wic_uses(data_directory, f"dev/multilingual/dev.{code}-{code}")
        _print_table(f"MCL-WiC {code} dev", add_negative_examples(uses), methods | without_lemmatiser)
        if examples := read_dictionary_examples(code):
            _print_table(f"Dictionary-style examples in {code}, model-labelled", examples, methods)
    distractors = [(code, read_dictionary_examples(code, "distractors.tsv")) for code in ("ar", "en", "de")]
    for code, uses in distractors:
        _print_table(
            f"Homographs and fragments in {code}, model-labelled", uses, {"combined": (language_of(code), "combined")}
        )
    english = {method: (language_of("en"), method) for method in ("vote", "combined")}
    _print_table(
        "MCL-WiC en test",
        add_negative_examples(read_mcl_wic_uses(data_directory, "test/multilingual/test.en-en")),
        english,
    )
    _print_lemmatisers(read_mcl_wic_uses(data_directory, "dev/multilingual/dev.ar-ar"))
