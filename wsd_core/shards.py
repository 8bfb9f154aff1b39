"""Row-wise mapping of a table in worker processes. The result does not depend on the worker count."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import cloudpickle
lazy import loky

from wsd_core.errors import GlossflowError
from wsd_core.memory import raise_gc_threshold
from wsd_core.progress import ProgressCallback, ignore_progress

# Suits a function that takes microseconds.
_DEFAULT_ROWS_PER_SHARD = 2048
_MAX_SHARD_BYTES = 2**19
# With fewer shards, starting the workers takes longer than they save.
_MIN_PARALLEL_SHARD_COUNT = 16
# Each worker loads its own lemmatiser, and holds that memory until it exits.
_MAX_WORKER_COUNT = 4
_WORKER_IDLE_TIMEOUT_SECONDS = 10
_PARENT_POLL_SECONDS = 0.2
_WORKER_ENVIRONMENT = {
    # A file such as queue.py in the working directory must not shadow a module while the worker starts.
    "PYTHONSAFEPATH": "1",
    # loky restarts a worker that grows by 300 MB, which a lemmatiser's tables and caches can exceed.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12",
}

type _RowFunction = Callable[..., tuple[Any, ...]]


def for_each_row(
    rows: pd.DataFrame,
    function: _RowFunction,
    types: dict[str, str],
    progress: ProgressCallback = ignore_progress,
    *,
    rows_per_shard: int = _DEFAULT_ROWS_PER_SHARD,
) -> pd.DataFrame:
    """Return a table of `function(*row)` for each of `rows`, with the column names and dtypes in `types`.

    `function` may be a closure. It may run in a worker process, which imports modules anew, so it must have no side
    effects and must not depend on module state set at run time. If it cannot be pickled, it runs in this process.
    """
    schema = pa.schema({name: "large_string" if dtype == "str" else dtype.lower() for name, dtype in types.items()})
    inputs = pa.Table.from_pandas(rows, preserve_index=False, nthreads=1)
    shard_size = min(rows_per_shard, 1 + _MAX_SHARD_BYTES * len(rows) // (1 + inputs.nbytes))
    shards = [inputs.slice(offset, shard_size) for offset in range(0, len(rows), shard_size)]
    outputs, completed_count = [schema.empty_table()], 0
    with closing(_map_shards(function, shards, schema)) as shard_outputs:
        for output in shard_outputs:
            outputs.append(output)
            completed_count += len(output)
            progress(completed_count, len(rows))
    table: pd.DataFrame = pa.concat_tables(outputs).combine_chunks().to_pandas(use_threads=False)
    return table.astype(types).set_axis(rows.index)


def map_unique_texts_in_workers(
    texts: pd.Series, function: Callable[[str], tuple[Any, ...]], types: dict[str, str]
) -> pd.DataFrame:
    """Return `for_each_row` of the single column `texts`, calling `function` once for each unique text."""
    codes, unique_texts = pd.factorize(texts)
    return for_each_row(pd.DataFrame({"text": unique_texts}), function, types).take(codes).set_axis(texts.index)


def get_worker_count() -> int:
    # The workers rely on POSIX signal masks and reparenting, and a daemonic process may not have children.
    if os.name != "posix" or multiprocessing.current_process().daemon:
        return 1
    return min(os.process_cpu_count() or 1, _MAX_WORKER_COUNT)


def _map_shards(function: _RowFunction, shards: list[pa.Table], schema: pa.Schema) -> Generator[pa.Table]:
    """Yield the output of each of `shards` in order, computed by the workers if that is possible and worthwhile."""
    worker_count = get_worker_count() if len(shards) >= _MIN_PARALLEL_SHARD_COUNT else 1
    if worker_count == 1 or not (pickled_function := _try_pickle_function(function)):
        yield from (_map_shard(function, shard, schema) for shard in shards)
        return
    # loky starts new interpreters, which is safe while other threads hold locks, and does not import `__main__`.
    executor = loky.get_reusable_executor(
        worker_count,
        timeout=_WORKER_IDLE_TIMEOUT_SECONDS,
        initializer=_initialise_worker,
        initargs=(os.getpid(),),
        env=_WORKER_ENVIRONMENT,
    )
    try:
        # The parent handles Ctrl-C. Workers inherit this mask, which protects them even during their imports.
        original_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            futures = [
                executor.submit(_map_shard_in_worker, pickled_function, _copy_shard(shard), schema) for shard in shards
            ]
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, original_mask)
        for shard, future in zip(shards, futures, strict=True):
            output = future.result()
            yield _map_shard(function, shard, schema) if output is None else output
    except BaseException as error:
        executor.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise GlossflowError("A worker process was killed, perhaps for lack of memory.") from error
        raise


def _map_shard(function: _RowFunction, shard: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = (column.to_numpy().tolist() for column in shard.columns)
    return pa.table(list(zip(*map(function, *columns, strict=False), strict=True)), schema=schema)


def _copy_shard(shard: pa.Table) -> pa.Table:
    """Return `shard` in new buffers. Pickling a slice would include the buffers of the entire table."""
    return shard.take(np.arange(len(shard)))


def _try_pickle_function(function: _RowFunction) -> bytes | None:
    try:
        return bytes(cloudpickle.dumps(function))
    except Exception:  # An object's `__reduce__` may raise any type.
        return None


@lru_cache(maxsize=1)
def _try_unpickle_function(pickled_function: bytes) -> Any:
    try:
        return cloudpickle.loads(pickled_function)
    except Exception:  # It refers to a module or a name that exists only in the parent.
        return None


def _map_shard_in_worker(pickled_function: bytes, shard: pa.Table, schema: pa.Schema) -> pa.Table | None:
    """Return the output of `shard`, or None if this process cannot load `pickled_function`."""
    function = _try_unpickle_function(pickled_function)
    return None if function is None else _map_shard(function, shard, schema)


def _initialise_worker(parent_pid: int) -> None:
    raise_gc_threshold()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()


def _exit_with_parent(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(_PARENT_POLL_SECONDS)
    os._exit(1)
