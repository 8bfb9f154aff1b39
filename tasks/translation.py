"""Create a round-trip translator with the workspace's translation cache and the configured API key."""

import logging
from collections.abc import Callable
from functools import partial

lazy from prefect.exceptions import PrefectException

from storage.translations import TranslationCache
from storage.workspace import Workspace
from tasks.prefect_compat import load_secret_value
from wsd_core.errors import InputError
from wsd_core.settings import ParaphraseSettings
from wsd_core.translate import create_translator
from wsd_core.translate.round_trip import RoundTrips

_LOGGER = logging.getLogger("glossflow")


def create_round_trips(
    workspace: Workspace,
    settings: ParaphraseSettings,
    log_callback: Callable[[str], None] = _LOGGER.info,
    *,
    dry_run: bool = False,
) -> RoundTrips:
    load_key = partial(load_secret, settings.secret) if settings.secret else None

    def log_message(message: str) -> None:
        log_callback(f"paraphrase: {message}")

    cache = TranslationCache(workspace, log_message, read_only=dry_run)
    return RoundTrips(create_translator(settings, load_key), cache, log_message)


def load_secret(block_name: str) -> str:
    try:
        return load_secret_value(block_name)
    except ValueError, PrefectException:
        # The name is not quoted, in case it is the key itself.
        raise InputError(
            "The Prefect server has no Secret block of the name in paraphrase.secret. That setting takes a block's "
            "name, never the key."
        ) from None
