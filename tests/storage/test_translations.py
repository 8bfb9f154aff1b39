import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from storage.translations import MAX_FILE_COUNT, TranslationCache
from storage.workspace import Workspace
from wsd_core.translate.cache import CachePartition
from wsd_core.translate.translator import Direction

PARTITION = CachePartition("azure", "general", Direction("en", "es"), "vendor")


def find_oldest(workspace, texts):
    rows = TranslationCache(workspace).find(PARTITION, texts)
    return {row.text: row.translation for row in reversed(rows) if row.text in texts}


@pytest.fixture(params=["directory", "object store"])
def workspace(request, tmp_path):
    return Workspace(tmp_path if request.param == "directory" else f"memory://{uuid.uuid4().hex}")


def test_the_earlier_translation_wins_also_after_compaction(workspace):
    texts = [str(number) for number in range(2 * MAX_FILE_COUNT)]
    for text in texts:
        TranslationCache(workspace).add(PARTITION, {text: f"of {text}", "shared": f"{99 - int(text)}"})
    expected = {text: f"of {text}" for text in texts} | {"shared": "99"}
    for _ in range(2):
        assert find_oldest(workspace, [*expected, "absent"]) == expected
    [directory] = workspace.list_names("translations/azure/en-es")
    assert len(workspace.list_names(f"translations/azure/en-es/{directory}")) == 1


def test_an_eviction_hides_only_older_rows_also_after_compaction(workspace):
    cache = TranslationCache(workspace)
    cache.add(PARTITION, {"first": "error", "second": "error", "third": "tercero"})
    cache.evict(PARTITION, ["error"])
    cache.add(PARTITION, {"first": "primero", "mistake": "error"})
    for number in range(MAX_FILE_COUNT):
        cache.add(PARTITION, {str(number): "x"})
    expected = {"first": "primero", "third": "tercero", "mistake": "error"}
    for _ in range(2):
        assert find_oldest(workspace, [*expected, "second"]) == expected


def test_compaction_keeps_a_users_file(tmp_path):
    for number in range(MAX_FILE_COUNT + 1):
        TranslationCache(Workspace(tmp_path)).add(PARTITION, {str(number): "x"})
    file = next(tmp_path.rglob("*.parquet"))
    backup = file.copy(file.with_name("backup.parquet"))
    find_oldest(Workspace(tmp_path), ["0"])
    assert (backup.exists(), file.exists()) == (True, False)


def test_a_failing_store_is_not_treated_as_a_cache_miss(tmp_path, monkeypatch):
    def raise_slow_down(self, name):
        raise OSError("SlowDown")

    TranslationCache(Workspace(tmp_path)).add(PARTITION, {"text": "texto"})
    monkeypatch.setattr(Workspace, "read_file", raise_slow_down)
    with pytest.raises(OSError, match="SlowDown"):
        find_oldest(Workspace(tmp_path), ["text"])


def test_concurrent_writes_and_compactions_lose_nothing(tmp_path):
    def add_and_find(name):
        for number in range(40):
            TranslationCache(Workspace(tmp_path)).add(PARTITION, {f"{name} {number}": "x"})
            added_texts = [f"{name} {index}" for index in range(number + 1)]
            assert len(find_oldest(Workspace(tmp_path), added_texts)) == len(added_texts)

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(add_and_find, "abcd"))


@pytest.mark.parametrize(
    "damage", [lambda data: data[:50], lambda data: data[:40] + b"\xff" + data[41:], lambda _: b""]
)
def test_a_damaged_file_loses_only_its_own_texts(tmp_path, damage):
    TranslationCache(Workspace(tmp_path)).add(PARTITION, {"the first text, of some length": "x"})
    [file] = tmp_path.rglob("*.parquet")
    file.write_bytes(damage(file.read_bytes()))
    TranslationCache(Workspace(tmp_path)).add(PARTITION, {"second": "y"})
    assert find_oldest(Workspace(tmp_path), ["the first text, of some length", "second"]) == {"second": "y"}
