"""The names that `import glossflow` provides."""

import inspect
import pkgutil
import pydoc

import pytest

import glossflow
from flows import api

PUBLIC_FUNCTIONS = [name for name in glossflow.__all__ if name.islower() and not name.startswith("_")]


def test_all_lists_every_public_name_and_no_submodule():
    submodules = {module.name for module in pkgutil.iter_modules(glossflow.__path__)}
    assert {name for name in dir(glossflow) if not name.startswith("_")} - submodules == set(glossflow.__all__) - {
        "__version__"
    }
    assert not submodules & set(glossflow.__all__)


def test_star_import_provides_the_implementations():
    namespace = {}
    exec("from glossflow import *", namespace)
    assert namespace.keys() - {"__builtins__"} == set(glossflow.__all__)
    assert namespace["build"] is glossflow.build is api.build
    assert issubclass(namespace["UnfinishedError"], namespace["GlossflowError"])


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_function_is_documented_and_has_explicit_typed_parameters(name):
    function = getattr(glossflow, name)
    signature = inspect.signature(function)
    assert function.__name__ == name
    assert function.__doc__
    assert signature.return_annotation is not signature.empty
    for parameter in signature.parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert parameter.annotation is not parameter.empty


def test_help_shows_every_function():
    text = pydoc.plaintext.document(glossflow)
    assert [name for name in PUBLIC_FUNCTIONS if f"\n    {name}(" not in text] == []


def test_align_finds_an_inflected_lemma():
    alignment = glossflow.align("run", "She ran to the station.", "en", pos="VERB")
    assert (alignment.accepted, alignment.start, alignment.end) == (True, 4, 7)
