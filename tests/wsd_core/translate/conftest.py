import threading

import pytest

from flows.paraphrase import paraphrase_texts
from tests.services import TEXTS


class VirtualClock:
    """Sleeping advances the time and returns at once."""

    def __init__(self):
        self.time, self._lock, self._local = 0.0, threading.Lock(), threading.local()

    def get_time(self):
        self._local.last_reading = self.time
        return self._local.last_reading

    def sleep(self, seconds, interrupt):
        # Threads that sleep concurrently share the elapsed time.
        with self._lock:
            self.time = max(self.time, getattr(self._local, "last_reading", self.time) + seconds)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    virtual_clock = VirtualClock()
    monkeypatch.setattr("wsd_core.translate.rate_limit.Clock", lambda: virtual_clock)
    return virtual_clock


@pytest.fixture
def run(tmp_path):
    def paraphrase(service, texts=TEXTS, dry_run=False, language="en", **settings):
        settings = {"translator": service.translator, "endpoint": service.url} | settings
        overrides = [f"paraphrase.{name}={value}" for name, value in settings.items()]
        return paraphrase_texts(texts, language, overrides=overrides, workspace=tmp_path / "w", dry_run=dry_run)

    return paraphrase


@pytest.fixture(params=["azure", "libre"])
def service(request):
    return request.getfixturevalue(request.param)
