"""The installed version. Reading the package metadata is deferred to this module, because it searches `sys.path`."""

from importlib.metadata import version

__version__ = version("glossflow")
