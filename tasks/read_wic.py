"""The step `read_wic`."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from storage.benchmarks import list_mcl_wic_files
from storage.datasets import write_wic
from storage.files import compute_digest, open_snapshot
from storage.manifest import OutputMetadata, Source
from storage.output import DatasetOutput
from tasks.step import StepContext, create_spec, define_task, get_versions
from wsd_core import sources
from wsd_core.hashing import compute_content_id
from wsd_core.languages import language_of, parse_language_code
from wsd_core.settings import AlignSettings, SourceSettings, SplitSettings
from wsd_core.sources import mcl_wic, wic_table
from wsd_core.sources.entries import Credit
from wsd_core.wic.datasets import clean_and_split_pairs
from wsd_core.wic.pairs import build_pair_table

NAME = "read_wic"


@define_task(NAME)
def read_wic_pairs(
    context: StepContext,
    source: SourceSettings,
    language_tag: str | None,
    align_settings: AlignSettings,
    split_settings: SplitSettings,
) -> DatasetOutput:
    """Publish MCL-WiC unchanged, or clean, split and publish a user's table of sentence pairs."""
    path, is_table = str(source.path), source.format == "wic-table"
    language = language_of(str(language_tag), align_settings.lemmatiser, align_settings.database) if is_table else None
    credit = sources.apply_credit_overrides(Credit(name=Path(path).stem) if is_table else mcl_wic.CREDIT, source)
    with ExitStack() as snapshots:
        locations = [path] if is_table else list_mcl_wic_files(path, source.gold)
        files = [snapshots.enter_context(open_snapshot(location)) for location in locations]

        def write_dataset(directory: Path) -> OutputMetadata:
            if language:
                rows = build_pair_table(wic_table.read_pairs(files[0], source, language), credit.name)
                pairs, rejects = clean_and_split_pairs(rows, language, split_settings)
                split_method = "given" if (rows["split"] != "").any() else "unseen-lemmas"
            else:
                records = (
                    mcl_wic.read_test_file(files, language_tag and parse_language_code(language_tag))
                    if path.lower().endswith(".data")
                    else mcl_wic.read_benchmark(files, source.languages)
                )
                pairs = build_pair_table(records, credit.name)
                rejects, split_method = pairs.iloc[:0], "published"
            counts, details = write_wic(pairs, rejects, directory, split_method, published=not is_table)
            # A model of this dataset is meant for the language of its held-out pairs.
            held_out_first = pairs.sort_values("split", key=lambda splits: splits == "train", kind="stable")
            return OutputMetadata(
                language=held_out_first["language1"].iloc[0],
                language_tag=language_tag,
                sources=[Source(**asdict(credit), unread_sheets=sources.find_unread_sheets(files[0], source))],
                counts=counts,
                seed=split_settings.seed,
                details=details.to_dict(),
            )

        key_fields = asdict(source) | {"path": credit.name, "gold": None, "language": language_tag}
        key_fields |= {name: getattr(split_settings, name) for name in ("dev", "test", "seed")}
        versions = get_versions(*sources.FORMATS[source.format].libraries)
        versions |= language.grammar.versions if language else {}
        inputs = {"pairs": compute_content_id(*(f"{file.name}:{compute_digest(file)}" for file in files))}
        spec = create_spec(NAME, __name__, inputs, key_fields, versions)
        return context.get_or_compute_output(spec, write_dataset, DatasetOutput)
