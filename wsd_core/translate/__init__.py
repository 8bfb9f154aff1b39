"""One module per translator. To add one, write its class and list it here and in `settings.ParaphraseSettings`."""

from wsd_core.settings import ParaphraseSettings
from wsd_core.translate.apertium import Apertium
from wsd_core.translate.azure import Azure
from wsd_core.translate.libretranslate import LibreTranslate
from wsd_core.translate.local import Local
from wsd_core.translate.translator import KeySource, Translator

TRANSLATORS: dict[str, type[Translator]] = {
    "local": Local,
    "azure": Azure,
    "libretranslate": LibreTranslate,
    "apertium": Apertium,
}


def create_translator(settings: ParaphraseSettings, key_source: KeySource | None = None) -> Translator:
    """Create the translator that `settings` name. Without `key_source`, it reads its key from the environment."""
    return TRANSLATORS[settings.translator](settings, key_source)
