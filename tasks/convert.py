"""The step `convert`."""

from pathlib import Path

from storage.datasets import read_pairs, write_wic
from storage.manifest import OutputMetadata
from storage.output import DatasetOutput
from tasks.step import StepContext, create_spec, define_task
from wsd_core.settings import WicSettings
from wsd_core.wic import from_glosses
from wsd_core.wic.datasets import deduplicate_pairs

NAME = "convert"


@define_task(NAME)
def convert_to_wic(context: StepContext, dataset: DatasetOutput, settings: WicSettings, seed: int) -> DatasetOutput:
    """Turn a gloss dataset into word-in-context pairs. Each context stays in its split."""

    def write_dataset(directory: Path) -> OutputMetadata:
        gloss_pairs, language = read_pairs(dataset, from_glosses.INPUT_COLUMNS), dataset.manifest.language
        pairs = from_glosses.make_wic_pairs(
            gloss_pairs,
            language,
            pairs_per_lemma=settings.pairs_per_lemma,
            max_train_pairs=settings.max_pairs,
            seed=seed,
        )
        counts, details = write_wic(*deduplicate_pairs(pairs), directory, dataset.details.split, published=False)
        return dataset.derive_metadata(counts, details, seed=seed)

    key_fields = {"pairs_per_lemma": settings.pairs_per_lemma, "max_pairs": settings.max_pairs, "seed": seed}
    spec = create_spec(NAME, __name__, {"dataset": dataset.digest}, key_fields)
    return context.get_or_compute_output(spec, write_dataset, DatasetOutput)
