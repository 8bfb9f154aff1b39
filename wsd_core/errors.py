"""Errors whose message is written for the user."""

from wsd_core.redaction import redact_urls


class GlossflowError(Exception):
    """A run failed for a reason that the message explains. Credentials of URLs in the message are masked."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(redact_urls(argument) if isinstance(argument, str) else argument for argument in args))


class InputError(GlossflowError):
    """A file, recipe or option is invalid, and the user can correct it."""


class AuditError(GlossflowError):
    """A dataset leaks or contradicts itself, so it is not published."""


class DownloadError(GlossflowError):
    """A model could not be downloaded."""


class TranslatorError(GlossflowError):
    """A translation service rejected a request, or its quota is exhausted."""


class TranslatorDownError(TranslatorError):
    """A translation service failed after all retries. The failure may be transient."""


class BudgetError(GlossflowError):
    """Continuing would exceed the recipe's budget."""
