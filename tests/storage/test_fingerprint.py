"""Cache keys follow what the code does, and not how it is written or where it is."""

import shutil
from dataclasses import replace
from pathlib import Path

import grimp
import pytest

from storage import fingerprint
from wsd_core import settings
from wsd_core.models.version import TRAINING_VERSION
from wsd_core.settings import TrainSettings

ROOT = Path(__file__).parents[2]
STEPS = ["extract", "clean", "align", "split", "pair", "adopt", "join", "score", "compare"]
STEPS += ["paraphrase", "read_wic", "convert", "extend", "shard", "answer", "gather"]
# The TRAINING_VERSION that the training code has, and that code's digest.
RECORDED_TRAINING_CODE = (2, "6c50e1dfe802565cfb8c")


@pytest.fixture(scope="module")
def import_graph():
    return grimp.build_graph("tasks", "storage", "wsd_core", cache_dir=None)


@pytest.fixture
def source_copy(tmp_path, monkeypatch):
    for package in ("tasks", "storage", "wsd_core"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprint, "_ROOT", tmp_path)
    yield tmp_path
    clear_caches()


def clear_caches():
    fingerprint.compute_code_fingerprint.cache_clear()
    fingerprint._parse_module.cache_clear()


def compute_fingerprints():
    clear_caches()
    return {step: fingerprint.compute_code_fingerprint(f"tasks.{step}") for step in STEPS}


@pytest.mark.parametrize("step", STEPS)
def test_a_step_is_keyed_by_every_module_that_it_imports(import_graph, step):
    dependencies = fingerprint.find_dependencies(f"tasks.{step}")
    imported = set().union(*map(import_graph.find_modules_directly_imported_by, dependencies))
    assert imported - dependencies <= fingerprint.NEUTRAL_MODULES


@pytest.mark.parametrize(
    ("file", "affected", "unaffected"),
    [
        ("datasets/targets.py", {"align", "paraphrase", "shard", "answer"}, {"extract", "clean", "split", "pair"}),
        ("models/pair_model.py", {"score", "answer"}, {"extract", "clean", "align", "split", "pair", "compare"}),
        ("scoring/report.html.jinja", {"score", "compare"}, {"extract", "clean", "align", "split", "pair"}),
    ],
)
def test_an_edit_changes_the_fingerprint_of_the_steps_that_use_it(source_copy, file, affected, unaffected):
    before = compute_fingerprints()
    with (source_copy / "wsd_core" / file).open("a") as source:
        source.write("\nEDITED = True\n")
    changed = {step for step, value in compute_fingerprints().items() if value != before[step]}
    assert affected <= changed
    assert not unaffected & changed


def test_comments_docstrings_and_a_moved_module_change_no_fingerprint(source_copy):
    before = compute_fingerprints()
    (source_copy / "wsd_core/hashing.py").rename(source_copy / "storage/content_hashes.py")
    for path in source_copy.rglob("*.py"):
        text = path.read_text().replace("wsd_core.hashing", "storage.content_hashes")
        path.write_text("# A comment.\n\n" + text.replace('"""Return ', '"""Give back '))
    assert compute_fingerprints() == before


def test_importing_a_name_from_another_module_changes_the_fingerprint(source_copy):
    for name in ("first", "second"):
        (source_copy / f"wsd_core/{name}.py").write_text(f"OTHER = 0\nVALUE = {name!r}\n")
    fingerprints = set()
    for used, other in (("first", "second"), ("second", "first")):
        imports = f"from wsd_core.{used} import VALUE\nfrom wsd_core.{other} import OTHER\n"
        (source_copy / "tasks/example.py").write_text(imports)
        clear_caches()
        fingerprints.add(fingerprint.compute_code_fingerprint("tasks.example"))
    assert len(fingerprints) == 2


def test_a_change_of_the_training_code_comes_with_a_decision_on_its_version():
    roots = {f"wsd_core.models.{path.stem}" for path in (ROOT / "wsd_core/models").glob("[a-z]*.py")}
    modules = {"tasks.train", "wsd_core.task_types.gloss", "wsd_core.task_types.wic", "wsd_core.wic.lexnames"}
    modules |= {"wsd_core.languages.arabic.spelling", *roots}
    modules |= {module for root in roots for module in fingerprint.find_dependencies(root)}
    assert (TRAINING_VERSION, fingerprint.compute_modules_digest(modules)) == RECORDED_TRAINING_CODE, (
        "The training code has changed. If the same data and settings now give another model, increment "
        "TRAINING_VERSION in wsd_core/models/version.py. In either case, update RECORDED_TRAINING_CODE."
    )


def test_the_training_key_has_resolved_defaults_and_no_batch_size(monkeypatch):
    default = TrainSettings()
    fields = default.get_cache_key_fields()
    assert replace(default, batch_tokens=100).get_cache_key_fields() == fields
    assert replace(default, steps=300, max_tokens=48).get_cache_key_fields() == fields
    monkeypatch.setattr(settings, "_DEFAULT_STEPS", 600)
    assert default.get_cache_key_fields() == fields | {"steps": 600}
    assert replace(default, epochs=2).get_cache_key_fields()["steps"] is None
