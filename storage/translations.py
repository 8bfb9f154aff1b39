"""The translation cache: immutable Parquet files, one for each response. It needs no lock."""

import re
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from storage import schemas
from storage.workspace import Workspace
from wsd_core.hashing import compute_content_id
from wsd_core.translate.cache import CachedTranslation, CachePartition
from wsd_core.translate.translator import VENDOR_ENDPOINT_ID, Direction

MAX_FILE_COUNT = 16
_FILE_NAME = re.compile(r"[0-9a-f]{32}\.parquet")
_OWNER_FILE_NAME = re.compile(r"\d+-(\w+)\.owner")
# A row with this text is a tombstone: it hides the older rows that have its translation.
_TOMBSTONE_TEXT = ""


class TranslationCache:
    """Implements `wsd_core.translate.cache.Cache`. With `read_only`, a look-up neither compacts nor claims files."""

    def __init__(
        self,
        workspace: Workspace,
        log_callback: Callable[[str], None] = lambda message: None,
        *,
        read_only: bool = False,
    ) -> None:
        self._workspace, self._log_callback, self._read_only = workspace, log_callback, read_only
        self._tables: dict[CachePartition, dict[str, pa.Table]] = defaultdict(dict)

    def find(
        self, partition: CachePartition, texts: Collection[str], legacy_directions: Sequence[Direction] = ()
    ) -> list[CachedTranslation]:
        text_array = pa.array(list(texts), pa.large_string())
        tables = [self._read_partition(partition)]
        for direction in legacy_directions:
            legacy = partition._replace(direction=direction, endpoint_id="")
            if legacy != partition:
                tables.append(self._read_legacy_partition(legacy, partition.endpoint_id, text_array))
        table = _apply_tombstones(pa.concat_tables(tables))
        hits = table.filter(pc.is_in(table["text"], text_array))
        is_related = pc.or_(
            pc.is_in(table["translation"], hits["translation"].combine_chunks()),
            pc.is_in(table["written"], hits["written"].combine_chunks()),
        )
        rows = table.filter(is_related).sort_by([("written", "ascending"), ("translation", "ascending")])
        return list(map(CachedTranslation, *(column.to_pylist() for column in rows.columns), strict=True))

    def add(self, partition: CachePartition, translations: dict[str, str]) -> None:
        self._write_rows(partition, list(translations), list(translations.values()))

    def evict(self, partition: CachePartition, translations: Collection[str]) -> None:
        self._write_rows(partition, [_TOMBSTONE_TEXT] * len(translations), sorted(translations))

    def _read_legacy_partition(self, legacy: CachePartition, endpoint_id: str, texts: pa.Array) -> pa.Table:
        """Return the rows that glossflow 0.5.0 wrote, if `endpoint_id` owns them.

        They record no endpoint. The first one that looks up one of their `texts` becomes their owner.
        """
        directory = _get_directory(legacy)
        owner = self._get_owner(directory)
        # Translations that were paid for stay usable with the vendor, even if a test server claimed them first.
        if owner and endpoint_id not in (owner, VENDOR_ENDPOINT_ID):
            return schemas.TRANSLATIONS.empty_table()
        table = self._read_partition(legacy)
        if endpoint_id and not owner and not self._read_only and pc.any(pc.is_in(table["text"], texts)).as_py():
            self._workspace.write_file(f"{directory}/{time.time_ns()}-{endpoint_id}.owner", b"")
            self._log_callback(
                f"the translations in {directory} record no endpoint, and now belong to this one. "
                "To assign them to another, delete the .owner file there"
            )
            # Of two runs that raced for ownership, the earlier wins.
            return self._read_legacy_partition(legacy, endpoint_id, texts)
        return table

    def _get_owner(self, directory: str) -> str | None:
        matches = map(_OWNER_FILE_NAME.fullmatch, self._workspace.list_names(directory))
        return next((match[1] for match in matches if match), None)

    def _read_partition(self, partition: CachePartition) -> pa.Table:
        directory, tables = _get_directory(partition), self._tables[partition]
        attempted = set(tables)
        # A file that has vanished was compacted by another run, into one that the next listing shows.
        while new_names := set(filter(_FILE_NAME.fullmatch, self._workspace.list_names(directory))) - attempted:
            attempted |= new_names
            for name in new_names:
                with suppress(FileNotFoundError):
                    content = pa.BufferReader(self._workspace.read_file(f"{directory}/{name}"))
                    # A damaged file stays in place, and its texts are translated again.
                    with suppress(OSError, ValueError, pa.ArrowException):
                        file = pq.ParquetFile(content, page_checksum_verification=True)
                        tables[name] = file.read(use_threads=False).cast(schemas.TRANSLATIONS)
        table = pa.concat_tables([schemas.TRANSLATIONS.empty_table(), *tables.values()]).combine_chunks()
        if not self._read_only and len(compacted_names := list(tables)) > MAX_FILE_COUNT:
            # Every translation of a text is kept, because the oldest one may be invalid.
            distinct = table.group_by(table.column_names, use_threads=False).aggregate([])
            self._write_table(partition, distinct.cast(schemas.TRANSLATIONS))
            for name in compacted_names:
                self._workspace.try_delete_file(f"{directory}/{name}")
                del tables[name]
        return table

    def _write_rows(self, partition: CachePartition, texts: list[str], translations: list[str]) -> None:
        columns = [texts, translations, [time.time_ns()] * len(texts)]
        self._write_table(partition, pa.table(columns, schema=schemas.TRANSLATIONS))

    def _write_table(self, partition: CachePartition, table: pa.Table) -> None:
        name, content = f"{uuid.uuid4().hex}.parquet", pa.BufferOutputStream()
        metadata = {"translator": partition.translator, "model": partition.model, **partition.direction._asdict()}
        pq.write_table(table.replace_schema_metadata(metadata), content, compression="zstd", write_page_checksum=True)
        self._workspace.write_file(f"{_get_directory(partition)}/{name}", content.getvalue().to_pybytes())
        self._tables[partition][name] = table


def _get_directory(partition: CachePartition) -> str:
    translator, model, direction, endpoint_id = partition
    name = compute_content_id(model, *direction, endpoint_id) if endpoint_id else compute_content_id(model, *direction)
    return f"translations/{translator}/{'-'.join(direction)}/{name}"


def _apply_tombstones(table: pa.Table) -> pa.Table:
    """Return `table` without its tombstones and the rows that they hide."""
    tombstones = table.filter(pc.equal(table["text"], _TOMBSTONE_TEXT)).sort_by([("written", "descending")])
    if not len(tombstones):
        return table
    indices = pc.index_in(table["translation"], tombstones["translation"].combine_chunks())
    return table.filter(pc.fill_null(pc.greater(table["written"], tombstones["written"].take(indices)), True))
