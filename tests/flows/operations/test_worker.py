import subprocess
import sys

PROGRAM = """
import os, signal, anyio
from flows.operations import worker

class BlockedWorker:
    name = "blocked"

    async def __aenter__(self):
        os.kill(os.getpid(), signal.SIGTERM)

    async def __aexit__(self, *error):
        print("teardown", flush=True)
        with anyio.CancelScope(shield=True):
            await anyio.sleep_forever()

worker._poll_server = lambda *arguments: anyio.sleep_forever()
worker._SHUTDOWN_TIMEOUT_SECONDS, worker._FORCED_EXIT_SECONDS = 0.1, 1
anyio.run(worker._run_until_signal, BlockedWorker(), None)
"""


def test_a_worker_exits_on_sigterm_even_if_its_teardown_blocks():
    process = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=120)
    assert (process.returncode, process.stdout, process.stderr) == (1, "teardown\n", "")
