"""The models also run on GPU machines that have Python 3.12, where annotations are evaluated on import."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
LIST_IMPORTED_FILES_SCRIPT = """
import sys, benchmarks.gpu, wsd_core.models.compatibility
for name, module in list(sys.modules.items()):
    if name.partition(".")[0] in ("benchmarks", "flows", "storage", "tasks", "wsd_core"):
        print(module.__file__)
"""


def test_modules_imported_by_the_gpu_benchmark_are_valid_python_3_12():
    files = subprocess.check_output(
        [sys.executable, "-c", LIST_IMPORTED_FILES_SCRIPT], cwd=ROOT, text=True
    ).splitlines()
    assert str(ROOT / "wsd_core/models/training.py") in files
    for file in files:
        assert Path(file).relative_to(ROOT).parts[0] in ("benchmarks", "wsd_core")
        ast.parse(Path(file).read_bytes(), file, feature_version=(3, 12))
