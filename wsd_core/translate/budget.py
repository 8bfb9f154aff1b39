"""The limit on the characters that one run pays for."""

import threading

from wsd_core.errors import BudgetError


class CharacterBudget:
    """Counts billed characters against `max_characters`, which may be None. Thread-safe."""

    def __init__(self, max_characters: int | None) -> None:
        self.spent_characters = 0
        self._max_characters, self._lock = max_characters, threading.Lock()

    def reserve(self, character_count: int) -> None:
        """Count `character_count` as spent, or raise BudgetError if that would exceed the budget."""
        with self._lock:
            if self._max_characters is not None and self.spent_characters + character_count > self._max_characters:
                raise BudgetError(
                    f"Stopped after {self.spent_characters:,} characters, since the next request would exceed "
                    f"paraphrase.max_characters={self._max_characters:,}."
                )
            self.spent_characters += character_count

    def refund(self, character_count: int) -> None:
        """Release the reservation of a request that the service did not bill."""
        with self._lock:
            self.spent_characters -= character_count
