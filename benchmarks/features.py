"""For each feature, a function that creates its `Job` on the small or the large input."""

from functools import partial

from benchmarks import lexicons
from benchmarks.inputs import BACKBONE, get_installed_source_path, get_public_data_path
from benchmarks.processes import Job

PAPER_PAIR_COUNT, SMALL_PAIR_COUNT = 167_000, 1_000


def format_call(function, *arguments, **options):
    return f"{function}({', '.join([*map(repr, arguments), *(f'{key}={value!r}' for key, value in options.items())])})"


def _create_recipe_job(description, recipe, baseline=""):
    return Job(description, ["build", recipe], format_call("flows.api.build", recipe), baseline)


def _create_lexicon_job(inputs, description, source_format, path, language):
    baseline = format_call("benchmarks.paper_baseline.build_dataset", source_format, path, language)
    return _create_recipe_job(description, inputs.write_recipe(source_format, path, language), baseline)


def create_build_job(inputs, is_large):
    pair_count = PAPER_PAIR_COUNT if is_large else SMALL_PAIR_COUNT
    return _create_lexicon_job(inputs, f"a table for {pair_count:,} pairs", "table", inputs.get_table(pair_count), "en")


def create_wordnet_job(inputs, is_large):
    get_installed_source_path("wordnet")
    if is_large:
        return _create_recipe_job(
            "all of it", "wordnet", format_call("benchmarks.paper_baseline.build_dataset", "wordnet", None, "en")
        )
    return _create_lexicon_job(inputs, "1% of its senses", "wordnet", inputs.write_source_sample("wordnet"), "en")


def create_arramooz_job(inputs, is_large):
    if is_large:
        return _create_recipe_job(
            "all of it", "arabic", format_call("benchmarks.paper_baseline.build_dataset", "arramooz", None, "ar")
        )
    return _create_lexicon_job(inputs, "1% of its words", "arramooz", inputs.write_source_sample("arramooz"), "ar")


def create_lmf_job(inputs, is_large):
    pair_count = 50_000 if is_large else SMALL_PAIR_COUNT
    return _create_lexicon_job(inputs, f"{pair_count:,} pairs", "wn-lmf", inputs.write_lmf(pair_count), "en")


def create_ontology_job(inputs, is_large):
    pair_count = 10_000 if is_large else 100
    return _create_lexicon_job(
        inputs, f"{pair_count:,} pairs", "arabic-ontology", inputs.write_ontology(pair_count), "ar"
    )


def _create_published_job(source_format, data_name, max_pair_count, inputs, is_large):
    pair_count = max_pair_count if is_large else SMALL_PAIR_COUNT
    path, baseline = (
        getattr(inputs, f"write_{data_name}")(pair_count),
        f"benchmarks.script_baselines.convert_{data_name}",
    )
    language = "en" if source_format == "wic-table" else None
    return _create_recipe_job(
        f"{pair_count:,} pairs", inputs.write_recipe(source_format, path, language), format_call(baseline, path)
    )


def create_semcor_job(inputs, is_large):
    get_installed_source_path("wordnet")
    path = get_installed_source_path("semcor") if is_large else inputs.write_source_sample("semcor")
    baseline = format_call(
        "benchmarks.script_baselines.convert_semcor", None if is_large else "brown1/tagfiles/br-a01.xml"
    )
    return _create_recipe_job("all of it" if is_large else "one text", inputs.write_recipe("semcor", path), baseline)


def create_raganato_job(inputs, is_large):
    get_installed_source_path("wordnet")
    name = "ALL" if is_large else "semeval2007"
    path = get_public_data_path(f"raganato/{name}.data.xml")
    return _create_recipe_job(
        name, inputs.write_recipe("raganato", path), format_call("benchmarks.script_baselines.convert_raganato", path)
    )


def create_scale_job(language, inputs, is_large):
    pair_count = 1_700_000 if is_large else PAPER_PAIR_COUNT
    return _create_recipe_job(
        f"a table for {pair_count:,} pairs",
        inputs.write_recipe("table", inputs.get_table(pair_count, language), language),
    )


def create_senses_job(inputs, is_large):
    count = 1_000 if is_large else 250
    description = f"one lemma with {count:,} senses, {2 * count**2:,} pairs"
    return _create_recipe_job(
        description, inputs.write_recipe("table", inputs.write_table(lexicons.generate_single_lemma(count)), "en")
    )


def create_contexts_job(inputs, is_large):
    character_count = 10_000 if is_large else 2_500
    description = f"400 examples of {character_count:,} characters, with 100 senses each"
    return _create_recipe_job(
        description,
        inputs.write_recipe(
            "table", inputs.write_table(lexicons.generate_long_contexts(character_count, 4, 100)), "en"
        ),
    )


def create_align_job(inputs, is_large):
    count = 50_000 if is_large else 100
    file = inputs.write_uses(count)
    calls = (
        format_call("flows.align.align_file", file, "en"),
        format_call("benchmarks.paper_baseline.align_file", file, "en"),
    )
    return Job(f"{count:,} rows", ["align", file, "--language=en"], *calls, is_flow=False)


def _configure_translator(inputs, translator):
    endpoint = inputs.get_endpoint(translator)
    overrides = [f"paraphrase.translator={translator}", f"paraphrase.endpoint={endpoint}"]
    return overrides, [f"--set={override}" for override in overrides], (translator, endpoint)


def create_paraphrase_job(inputs, is_large):
    pair_count = 10_000 if is_large else 100
    dataset, (overrides, options, service) = inputs.get_dataset(pair_count), _configure_translator(inputs, "azure")
    python_call = format_call("flows.api.paraphrase", dataset, overrides=overrides)
    baseline = format_call("benchmarks.script_baselines.paraphrase_dataset", dataset, *service)
    return Job(f"a dataset of {pair_count:,} pairs", ["paraphrase", dataset, *options], python_call, baseline)


def create_sentences_job(translator, inputs, is_large):
    count = 15_000 if is_large else 200
    file, (overrides, options, service) = inputs.write_sentences(count), _configure_translator(inputs, translator)
    python_call = format_call("flows.paraphrase.paraphrase_file", file, "en", overrides=overrides)
    baseline = format_call("benchmarks.script_baselines.paraphrase_file", file, *service)
    return Job(
        f"{count:,} sentences", ["paraphrase", file, "--language=en", *options], python_call, baseline, is_flow=False
    )


def create_train_job(inputs, is_large):
    """Train a cross-encoder, the architecture of the baseline."""
    pair_count, steps = (3_000, 20) if is_large else (SMALL_PAIR_COUNT, 2)
    dataset, overrides = (
        inputs.get_dataset(pair_count),
        {"architecture": "cross-encoder", "signal": "quotes", "loss": "pairs"},
    )
    recipe = inputs.write_recipe("dataset", dataset, backbone=BACKBONE, steps=steps, checks=1, **overrides)
    baseline = format_call("benchmarks.training.train_baseline", dataset, BACKBONE, steps)
    return Job(
        f"{steps} steps, of {pair_count:,} pairs", ["train", recipe], format_call("flows.api.train", recipe), baseline
    )


def create_score_job(inputs, is_large):
    pair_count = 10_000 if is_large else SMALL_PAIR_COUNT
    model, dataset = inputs.get_model(SMALL_PAIR_COUNT), inputs.get_dataset(pair_count)
    calls = (
        format_call("flows.api.score", model, dataset),
        format_call("benchmarks.training.score_baseline", BACKBONE, dataset),
    )
    return Job(f"the test set of {pair_count:,} pairs", ["score", model, dataset], *calls)


def create_predict_job(inputs, is_large):
    count, dataset = 200 if is_large else 10, inputs.get_dataset(10_000)
    model, file = inputs.get_model(SMALL_PAIR_COUNT), inputs.write_uses(count)
    python_call = format_call("flows.predict.predict_file", model, file, lexicon=dataset)
    baseline = format_call("benchmarks.training.predict_baseline", BACKBONE, file, dataset)
    return Job(f"{count:,} ambiguous words", ["predict", model, file, f"--lexicon={dataset}"], python_call, baseline)


def create_export_job(inputs, is_large):
    dataset = inputs.get_dataset(pair_count := PAPER_PAIR_COUNT if is_large else SMALL_PAIR_COUNT)
    calls = (
        format_call(function, dataset, "out.csv")
        for function in ("flows.datasets.export", "benchmarks.script_baselines.export_dataset")
    )
    return Job(f"{pair_count:,} pairs, as CSV", ["export", dataset, "out.csv"], *calls, is_flow=False)


def create_diff_job(inputs, is_large):
    pair_count = PAPER_PAIR_COUNT if is_large else SMALL_PAIR_COUNT
    datasets = inputs.get_dataset(pair_count), inputs.get_dataset(pair_count, "split.seed=1")
    calls = (
        format_call(function, *datasets)
        for function in ("flows.datasets.diff", "benchmarks.script_baselines.diff_datasets")
    )
    return Job(f"{pair_count:,} pairs", ["diff", *datasets], *calls, is_flow=False)


FEATURES = {
    "build": create_build_job,
    "wordnet": create_wordnet_job,
    "arramooz": create_arramooz_job,
    "wn-lmf": create_lmf_job,
    "arabic-ontology": create_ontology_job,
    "arabglossbert": partial(_create_published_job, "arabglossbert", "published_pairs", 50_000),
    "semcor": create_semcor_job,
    "raganato": create_raganato_job,
    "mcl-wic": partial(_create_published_job, "mcl-wic", "mcl_wic", 10_000),
    "wic-table": partial(_create_published_job, "wic-table", "wic_table", 10_000),
    "align": create_align_job,
    "paraphrase": create_paraphrase_job,
    "train": create_train_job,
    "score": create_score_job,
    "predict": create_predict_job,
    "export": create_export_job,
    "diff": create_diff_job,
    **{name: partial(create_sentences_job, name) for name in ("azure", "libretranslate", "apertium")},
    "scale": partial(create_scale_job, "en"),
    "scale-arabic": partial(create_scale_job, "ar"),
    "senses": create_senses_job,
    "contexts": create_contexts_job,
}
MULTI_INTERFACE_FEATURES = ("build", "align", "paraphrase", "train", "score", "predict", "export", "diff")
OPTIONAL_FEATURES = ("azure", "libretranslate", "apertium", "scale", "scale-arabic", "senses", "contexts")
