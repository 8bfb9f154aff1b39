"""Run `glossflow` commands in forks of one process, which imports Prefect and torch only once.

Each line of stdin is a JSON list of `run_child`'s keyword arguments. Those commands run concurrently, and their exit
codes are printed as one JSON list.
"""

import json
import os
import resource
import signal
import sys
import traceback
from importlib import import_module

from flows.environment import prepare_process
from storage.fingerprint import find_dependencies
from wsd_core.languages import language_of

PRELOADED_MODULES = (
    "glossflow.cli.main",
    "flows.pipeline",
    "transformers.models.bert.modeling_bert",
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
)


def kill_at_write(write_number, workspace):
    """Send SIGKILL to this process at its `write_number`th write to `workspace`, not counting leases."""
    remaining_count = write_number + 1  # The first write is the probe of `require_writable`.

    def count_write(event, arguments):
        nonlocal remaining_count
        is_write = event == "os.rename" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if is_write and str(arguments[0]).startswith(workspace) and "/runs/" not in str(arguments[0]):
            remaining_count -= 1
            if not remaining_count:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count_write)


def run_child(arguments, workspace, output_prefix, fatal_write_number=None, max_file_size=None):
    for stream, suffix in ((sys.stdout, "out"), (sys.stderr, "err")):
        os.dup2(os.open(f"{output_prefix}.{suffix}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), stream.fileno())
    if fatal_write_number:
        kill_at_write(fatal_write_number, workspace)
    if max_file_size:
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))
    sys.argv = ["glossflow", *arguments, "--workspace", workspace]
    import_module("glossflow.cli.main").main()


def fork_child(request):
    if pid := os.fork():
        return pid
    exit_code = 0
    try:
        run_child(**request)
    except SystemExit as error:
        exit_code = error.code or 0
    except BaseException:
        traceback.print_exc()
        exit_code = 1
    sys.stdout.flush()
    os._exit(exit_code)


if __name__ == "__main__":
    prepare_process()
    for module_name in PRELOADED_MODULES:
        import_module(module_name)
    for step in ("extract", "clean", "align", "split", "pair", "paraphrase", "score"):
        for module_name in find_dependencies(f"tasks.{step}"):
            import_module(module_name)
    import_module("wsd_core.align.combine").align("bank", "the banks", language_of("en"), pos="NOUN")
    for line in sys.stdin:
        pids = [fork_child(request) for request in json.loads(line)]
        print(json.dumps([os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in pids]), flush=True)
