"""Paraphrases of both sentences of each pair, in every split, as in Lotus."""

from collections import defaultdict
from dataclasses import replace

import pandas as pd

from wsd_core.settings import ParaphraseSettings
from wsd_core.tables import iterate_rows
from wsd_core.translate.language_tags import select_tag
from wsd_core.translate.round_trip import Paraphrases, is_same_language, list_directions
from wsd_core.translate.translator import Direction
from wsd_core.wic.uses import SIDES


def collect_texts(pairs: pd.DataFrame, settings: ParaphraseSettings) -> dict[Direction, set[str]]:
    texts_by_direction, directions = defaultdict(set), _get_directions_by_language(pairs, settings)
    for side in SIDES:
        for language, context in iterate_rows(pairs[[f"language{side}", f"context{side}"]]):
            for direction in directions[language]:
                texts_by_direction[direction].add(context.strip())
    return dict(sorted(texts_by_direction.items()))


def add_paraphrase_columns(
    pairs: pd.DataFrame, paraphrases: Paraphrases, settings: ParaphraseSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `pairs` with paraphrase columns, and the pairs that lack a paraphrase, with the first failure's `reason`.

    The first pivot fills `paraphrase1` and `paraphrase2`, and a further one such as fr `paraphrase1_fr`.
    A pair whose sentence has no paraphrase stays, with a null.
    """
    directions, columns = _get_directions_by_language(pairs, settings), {}
    reasons = pd.Series(None, index=pairs.index, dtype="str")
    for pivot_index, suffix in enumerate(["", *(f"_{pivot}" for pivot in settings.via[1:])]):
        for side in SIDES:
            uses = iterate_rows(pairs[[f"language{side}", f"context{side}"]])
            results = [paraphrases[directions[language][pivot_index]][context.strip()] for language, context in uses]
            texts = [result.text for result in results]
            columns[f"paraphrase{side}{suffix}"] = pd.Series(texts, index=pairs.index, dtype="str")
            side_reasons = [result.failure.reason.value if result.failure else None for result in results]
            reasons = reasons.where(reasons.notna(), pd.Series(side_reasons, index=pairs.index, dtype="str"))
    return pairs.assign(**columns), pairs.assign(reason=reasons)[reasons.notna()]


def _get_directions_by_language(pairs: pd.DataFrame, settings: ParaphraseSettings) -> dict[str, list[Direction]]:
    """Return each language's direction to each pivot. A language that is itself a pivot uses its default instead."""
    codes = sorted({code for side in SIDES for code in pairs[f"language{side}"].unique()})
    tags = {code: select_tag(code, settings.language) for code in codes}
    if len(tags) == 1:
        return {code: list_directions(tag, settings) for code, tag in tags.items()}
    defaults = {code: list_directions(tag, replace(settings, via=()))[0] for code, tag in tags.items()}
    return {
        code: [defaults[code] if is_same_language(tag, pivot) else Direction(tag, pivot) for pivot in settings.via]
        or [defaults[code]]
        for code, tag in tags.items()
    }
