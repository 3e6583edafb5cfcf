"""A model is used only with the backbone that it was trained on."""

import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from monitor import InputError
from monitor.learn.backbones import DEFAULT_FINGERPRINT, Backbones
from monitor.learn.files import load_model, save_model
from tests.support import tiny


def retrain(folder):
    """The same shapes, with slightly different weights."""
    path = folder / "model.safetensors"
    save_file({name: weight + 0.001 for name, weight in load_file(path).items()}, path)


def test_a_model_refuses_a_backbone_that_has_changed(tmp_path):
    folder, path = tiny.backbone(tmp_path / "own"), tmp_path / "model.safetensors"
    save_model(path, {"weight": torch.ones(1)}, Backbones().get(str(folder)))
    assert load_model(path).encoder(Backbones()).width == 8
    retrain(folder)
    with pytest.raises(InputError, match="not the backbone that this model was trained on"):
        load_model(path).encoder(Backbones())


def test_a_file_without_a_fingerprint_still_opens(tmp_path):
    folder, path = tiny.backbone(tmp_path / "own"), tmp_path / "model.safetensors"
    save_file({"weight": torch.ones(1)}, path, {"format": "1", "backbone": str(folder)})
    assert load_model(path).encoder(Backbones()).width == 8


def test_the_backbone_folder_must_be_a_copy_of_the_default(tmp_path):
    default, folder = Backbones().get(), tmp_path / "copy"
    default.model.save_pretrained(folder)
    default.tokenizer.save_pretrained(folder)
    assert Backbones(folder).get().fingerprint == default.fingerprint == DEFAULT_FINGERPRINT
    retrain(folder)
    with pytest.raises(InputError, match=r"backbone_folder: .* is not a copy of"):
        Backbones(folder).get()
    shutil.rmtree(folder)  # half a gigabyte
