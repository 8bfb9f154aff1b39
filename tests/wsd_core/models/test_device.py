"""Torch's meta device simulates a GPU: its tensors cannot be read, or combined with CPU tensors."""

from contextlib import nullcontext

import pandas as pd
import pytest
import torch

from tests.wsd_core.models.test_wic import METHODS, PAIR
from wsd_core.models.architectures import create_wic_model
from wsd_core.models.backbone import Backbone
from wsd_core.models.gloss_task import GlossTask
from wsd_core.models.wic_task import WicTask
from wsd_core.settings import TrainSettings


@pytest.mark.parametrize(
    "options",
    [{}, {"trained_layers": 1}, {"architecture": "cross-encoder"}, *({"method": name} for name in METHODS)],
    ids=str,
)
def test_forward_and_backward_passes_stay_on_the_device_without_synchronising(
    create_tiny_model, backbones, pairs, monkeypatch, options
):
    settings, uses = TrainSettings(**options), pd.DataFrame([PAIR | {"label": True}])
    if settings.method:
        model = create_wic_model(Backbone(str(backbones["bert"])), settings)
        task = WicTask(model, uses, uses, settings)
    else:
        task = GlossTask(model := create_tiny_model(**options), pairs["train"], pairs["dev"], settings)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    model.to("meta")
    sum(task.compute_losses(next(task.iterate_batches()))).backward()
    assert model.network.model.base_model.encoder.layer[-1].output.dense.weight.grad.is_meta
