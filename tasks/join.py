"""The step `join`."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from storage import schemas
from storage.datasets import count_values, write_benchmark
from storage.files import compute_digest, open_snapshot
from storage.manifest import OutputMetadata, Source
from storage.output import DatasetOutput
from storage.tables import write_table
from tasks.step import StepContext, create_spec, define_task
from wsd_core.datasets import corpora
from wsd_core.languages import get_language_without_lemmatiser
from wsd_core.settings import PairSettings, SourceSettings, SplitSettings
from wsd_core.sources import read_corpus, wordnet
from wsd_core.sources.entries import require_unique_names

NAME = "join"


@define_task(NAME)
def join_corpora(
    context: StepContext, sources: list[SourceSettings], split_settings: SplitSettings, pair_settings: PairSettings
) -> DatasetOutput:
    """Publish sense-tagged corpora, joined with WordNet's glosses, as a dataset."""
    with ExitStack() as snapshots:
        wordnet_path = wordnet.get_default_path()
        locations = [wordnet_path, *(path for source in sources for path in (source.path, source.gold) if path)]
        files = {location: snapshots.enter_context(open_snapshot(location)) for location in locations}

        def write_dataset(directory: Path) -> OutputMetadata:
            english = get_language_without_lemmatiser("en")
            texts = [read_corpus(files[str(source.path)], files.get(str(source.gold)), source) for source in sources]
            require_unique_names([text.credit.name for text in texts])
            senses = corpora.build_sense_inventory(wordnet.read_entries(files[wordnet_path]), english)
            pairs, rejects = corpora.build_corpus_dataset(texts, senses, english, split_settings, pair_settings)
            write_table(rejects, schemas.REJECTS, directory, "rejects")
            totals = {"rejects": count_values(rejects["reason"]), "pairs_by_source": count_values(pairs["source"])}
            counts, details = write_benchmark(
                pairs, senses, english, directory, corpora.SKIPPED_CHECKS, split="corpus", **totals
            )
            true_count = counts["true_pairs"]
            return OutputMetadata(
                language="en",
                sources=[Source(**asdict(credit)) for credit in (*(text.credit for text in texts), wordnet.CREDIT)],
                counts=counts | {"entries": true_count + len(rejects), "kept": true_count, "rejected": len(rejects)},
                seed=split_settings.seed,
                details=details.to_dict(),
            )

        key_fields = {
            "sources": [asdict(source) | {"path": files[str(source.path)].name, "gold": None} for source in sources],
            **{name: getattr(split_settings, name) for name in ("dev", "test", "seed")},
            **asdict(pair_settings),
        }
        inputs = {f"file {index}": compute_digest(files[location]) for index, location in enumerate(locations)}
        spec = create_spec(NAME, __name__, inputs, key_fields)
        return context.get_or_compute_output(spec, write_dataset, DatasetOutput)
