"""The data card of an exported dataset, in Markdown."""

from storage.output import DatasetOutput
from wsd_core.escaping import escape_markdown


def describe_split_overlap(dataset: DatasetOutput) -> list[str]:
    """Return a sentence for each thing that the test split shares with training, which inflates scores."""
    sentences, test = list(dataset.details.split_findings), dataset.details.statistics.splits["test"]
    if test.gloss_in_training is not None and test.true_pairs and dataset.manifest.counts["train"]:
        sentence = (
            f"{test.gloss_in_training / test.true_pairs:.1%} of the true test pairs ({test.gloss_in_training:,} of "
            f"{test.true_pairs:,}) have a gloss that is in training."
        )
        if test.gloss_in_training:
            sentence += " That can inflate scores, so pairs with an unseen gloss are also scored separately."
        sentences.append(sentence)
    return sentences


def render_data_card(dataset: DatasetOutput) -> str:
    manifest, details, statistics = dataset.manifest, dataset.details, dataset.details.statistics
    credits = (f"{source.name}, licence: {source.licence}. {source.note}" for source in manifest.sources)
    translator = details.paraphrase.settings["translator"] if details.paraphrase else None
    lines = [
        f"# {dataset.task_type.title}",
        "",
        f"{statistics.pairs:,} pairs for {statistics.lemmas:,} lemmas, in the language `{manifest.language}`. A pair's "
        f"`label` is true if its {dataset.task_type.label_meaning}",
        "",
        "## Sources and licences",
        "",
        "Each row holds the text of its `source`, whose licence applies to it.",
        "",
        *(f"- {escape_markdown(credit)}" for credit in credits),
        "",
        "## Splits",
        "",
        f"The split is `{details.split}`, with the seed {manifest.seed}.",
        "",
        "| Split | True pairs | False pairs |",
        "|---|---|---|",
        *(f"| {name} | {split.true_pairs:,} | {split.false_pairs:,} |" for name, split in statistics.splits.items()),
        *(f"\n{escape_markdown(sentence)}" for sentence in describe_split_overlap(dataset)),
        "",
        "## How it was made",
        "",
        f"By glossflow {manifest.libraries['glossflow']}, on {manifest.created[:10]}. Labels come from the sources. "
        + (f"Its paraphrases are machine translations, by {translator}. " if translator else "")
        + f"It passed these checks: {'; '.join(details.audit)}.",
        *(f"\n- {escape_markdown(finding)}" for finding in details.findings or ()),
    ]
    return "\n".join(lines) + "\n"
