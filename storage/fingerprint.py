"""The hash of the code that shapes a step's output. Comments, docstrings, layout and module paths do not affect it."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from wsd_core.hashing import compute_content_id

_ROOT = Path(__file__).parent.parent
_PACKAGES = ("tasks", "storage", "wsd_core")
# These shape no result, or their values are in the key. Every other module that a step imports is hashed.
NEUTRAL_MODULES = frozenset(
    {
        *("tasks.step", "tasks.progress", "tasks.run_logging", "tasks.prefect_compat"),
        *("storage.checkpoints", "storage.files", "storage.manifest", "storage.output", "storage.workspace"),
        *("storage.details", "wsd_core.errors", "wsd_core.memory", "wsd_core.progress", "wsd_core.settings"),
        "wsd_core.redaction",
    }
)


class _ParsedModule(NamedTuple):
    digest: str
    """Of the syntax tree, without docstrings and glossflow's own imports, and of the module's templates."""
    imports: list[tuple[str, str]]
    """Each name that it imports from glossflow, and the module of that name."""


@cache
def compute_code_fingerprint(module: str) -> str:
    """Return a hash of `module` and of the modules that it imports, directly or not."""
    return compute_modules_digest(find_dependencies(module))


def compute_modules_digest(modules: set[str]) -> str:
    parsed = {name: _parse_module(name) for name in modules}
    # An import is identified by its target's content, so that moving the target changes nothing.
    imports = (
        f"{module.digest} {name} {parsed[target].digest}"
        for module in parsed.values()
        for name, target in module.imports
        if target in parsed
    )
    return compute_content_id(*sorted(module.digest for module in parsed.values()), *sorted(imports))


def find_dependencies(module: str) -> set[str]:
    """Return `module` and every module that it imports, except through `NEUTRAL_MODULES`. Nothing is imported."""
    dependencies, pending = set(), [module]
    while pending:
        if (name := pending.pop()) not in dependencies:
            dependencies.add(name)
            pending += [target for _, target in _parse_module(name).imports if target not in NEUTRAL_MODULES]
    return dependencies


def _get_path(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _parse_module(module: str) -> _ParsedModule:
    path, imports = _get_path(module), []
    tree = ast.parse(path.read_bytes())
    for block in _list_blocks(tree):
        imports += [entry for statement in block for entry in _list_own_imports(statement)]
        block[:] = [statement for statement in block if not (_is_docstring(statement) or _list_own_imports(statement))]
    templates = (file.read_text(encoding="utf-8") for file in sorted(path.parent.glob(f"{path.stem}.*.jinja")))
    return _ParsedModule(compute_content_id(ast.dump(tree, annotate_fields=False), *templates), imports)


def _list_blocks(node: ast.AST) -> Iterator[list[ast.AST]]:
    """Yield every list of statements under `node`."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, field, [])
        yield block
        for statement in block:
            yield from _list_blocks(statement)


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _list_own_imports(statement: ast.AST) -> list[tuple[str, str]]:
    match statement:
        case ast.Import(names=aliases):
            entries = [(alias.asname or "", alias.name) for alias in aliases]
            return [(name, module) for name, module in entries if module.partition(".")[0] in _PACKAGES]
        case ast.ImportFrom(module=str(package), names=aliases) if package.partition(".")[0] in _PACKAGES:
            return [
                (f"{alias.name} {alias.asname}", submodule if _get_path(submodule).is_file() else package)
                for alias in aliases
                for submodule in [f"{package}.{alias.name}"]
            ]
    return []
