"""Usage errors, which quote the arguments that the parser rejected."""

from typing import Any

import typer
from typer.core import TyperGroup

from wsd_core.redaction import redact_urls


class RedactingGroup(TyperGroup):
    """A command group that masks the credentials of URLs in usage errors."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            error.message = redact_urls(error.message)
            raise
