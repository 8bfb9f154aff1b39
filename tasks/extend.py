"""The step `extend`."""

from pathlib import Path

import pandas as pd

from storage.datasets import read_pairs, write_wic
from storage.manifest import OutputMetadata
from storage.output import DatasetOutput
from storage.tables import read_table
from tasks.step import StepContext, create_spec, define_task
from wsd_core.hashing import compute_content_id
from wsd_core.wic.datasets import extend_training_pairs

NAME = "extend"


@define_task(NAME)
def extend_training_set(context: StepContext, dataset: DatasetOutput, others: list[DatasetOutput]) -> DatasetOutput:
    """Add the training pairs of other word-in-context datasets to those of a dataset."""

    def write_dataset(directory: Path) -> OutputMetadata:
        pairs, rejects = extend_training_pairs(
            read_pairs(dataset), pd.concat(read_table(other, "train") for other in others)
        )
        rejects = pd.concat([read_table(dataset, "rejects"), rejects])
        is_published = dataset.details.is_published_benchmark
        counts, details = write_wic(pairs, rejects, directory, dataset.details.split, published=is_published)
        sources = {source.name: source for output in (dataset, *others) for source in output.manifest.sources}
        manifests = [output.manifest for output in (*others, dataset)]
        history = [spec for manifest in manifests for spec in (*manifest.earlier_steps, manifest.spec)]
        metadata = dataset.derive_metadata(counts, details, seed=dataset.manifest.seed)
        return metadata.model_copy(update={"sources": list(sources.values()), "earlier_steps": history})

    inputs = {"dataset": dataset.digest, "others": compute_content_id(*(other.digest for other in others))}
    return context.get_or_compute_output(create_spec(NAME, __name__, inputs), write_dataset, DatasetOutput)
