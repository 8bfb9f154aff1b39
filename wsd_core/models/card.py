"""The model card: `README.md` in a model's directory."""

from wsd_core.escaping import escape_markdown
from wsd_core.models.backbone import Backbone
from wsd_core.models.normalisation import choose_normalisation
from wsd_core.settings import TrainSettings

_USAGE_BY_ARCHITECTURE = {
    "bi-encoder": """\
A context and a gloss are encoded separately. Their score is the mean of two similarities: the cosine of their pooled
vectors, and how well the context's tokens match the gloss's.""",
    "cross-encoder": """\
transformers loads this directory with `AutoModelForSequenceClassification`. Give it the context, with
`before_target` and `after_target` around the target word, and as the second text the target, ": " and the gloss (the
gloss alone under the signal `none`). A pair's score is the logit of `true` minus that of `false`.""",
    "wic-cosine": """\
Each sentence is encoded alone. A pair's score is the cosine of its two targets' vectors, standardised by
`head.safetensors`. The template's `target_vector` says how a target's tokens are pooled.""",
    "wic-classifier": """\
A classifier reads both sentences, with `target_marker` around each target and what the template's `method` adds.
A pair's score is the logit of `true` minus that of `false`.""",
}
_NORMALISATION_NOTE = """

glossflow normalises Arabic-script text before tokenizing it (the template's `normalisation` is `{0}`). With plain
transformers, first apply `wsd_core.models.normalisation.NORMALISERS["{0}"]` to each text, or the scores may differ."""


def render_model_card(
    source: Backbone, settings: TrainSettings, architecture: str, step_count: int, language: str, credits: list[str]
) -> str:
    origin = f"`{source.name}` at commit `{source.commit}`" if source.commit else "a local model"
    credit_list = "\n".join(f"- {escape_markdown(credit)}" for credit in credits)
    prior_note = "\nThe threshold is for that score plus a prior, which glossflow adds." if settings.sense_prior else ""
    layers_note = f" The backbone is truncated to `kept_layers={settings.kept_layers}`." if settings.kept_layers else ""
    normalisation_note = _NORMALISATION_NOTE.format(choose_normalisation(language))
    is_wic = architecture.startswith("wic-")
    title = f"Word-in-context model: {settings.method or 'cosine'}" if is_wic else f"Context-gloss {architecture}"
    purpose, sentences = (
        ("compare two uses of a word", '"a sentence" "another"') if is_wic else ("rank a word's senses", '"a sentence"')
    )
    lexicon_note = " `senses.parquet` contains the lexicon's glosses,\nso its licence decides whether it may be shared."
    return f"""---
language: {language}
library_name: transformers
---
# {title}

Trained by glossflow from {origin}, in {step_count:,} steps.{layers_note} To {purpose}:

    glossflow predict THIS_DIRECTORY --lemma LEMMA {sentences}

{_USAGE_BY_ARCHITECTURE[architecture]}{prior_note}{normalisation_note}

`glossflow.json` has the input template and the threshold above which a pair is true. `manifest.json` has every setting.

## Training data

{credit_list}

The licences of the backbone and of the data may bind these weights.{"" if is_wic else lexicon_note}
"""
