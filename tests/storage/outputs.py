"""Small published outputs, for tests of storage that need neither Prefect nor a real step."""

from storage.garbage import find_unused_items, remove_unused_items
from storage.manifest import OutputMetadata, StepSpec
from storage.pointers import PointerRecord, write_pointer

DATASET_STEPS = ("extract", "clean", "align", "split", "pair")


def publish_output(
    workspace,
    step,
    seed=0,
    *,
    parent=None,
    files=("rows.txt",),
    details=None,
    refresh=False,
    pair_count=100,
    **settings,
):
    counts = {"pairs": pair_count, "true_pairs": pair_count}

    def write_files(directory):
        for name in files:
            (directory / name).write_text(f"{name} of {step} {seed}")
        if parent:
            return parent.derive_metadata(counts).model_copy(update={"details": details or {}})
        return OutputMetadata(language=settings.get("language", "en"), sources=[], counts=counts, details=details or {})

    inputs = {"parent": parent.digest} if parent else {}
    spec = StepSpec(step=step, inputs=inputs, settings={"seed": seed, **settings}, code="", versions={})
    return workspace.publish_output(spec, write_files, refresh=refresh)


def publish_dataset(workspace, seed=0):
    output = None
    for step in DATASET_STEPS:
        output = publish_output(workspace, step, seed, parent=output)
    return output


def publish_model(workspace, dataset, refresh=False):
    files = ("model.safetensors", "README.md")
    details = {"backbone": {"name": "hub/name", "commit": "0", "threshold": 0.5}, "losses": []}
    return publish_output(workspace, "train", parent=dataset, files=files, details=details, refresh=refresh)


def point_to_output(workspace, name, output):
    write_pointer(workspace, name, PointerRecord(output.folder, output.manifest.counts, "recipe", 0.0))


def collect_garbage(workspace, **options):
    return remove_unused_items(workspace, find_unused_items(workspace, **options), **options)
