"""The prefilter on a small random backbone. test_models.py checks the shipped ones."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.learn.backbones import Backbones
from monitor.learn.fitting import fit_prefilter
from monitor.learn.prefilter import Prefilter, set_threshold
from tests.support import tiny

WORDS = ["the", "cat", "sat", "on", "a", "warm", "mat", "by", "our", "door"]
sentences = st.lists(st.sampled_from([*WORDS, "zzz"]), max_size=12).map(" ".join)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """It has learned to pass the texts that hold "zzz"."""
    rng = random.Random(0)
    encoder = Backbones().get(str(tiny.backbone(tmp_path_factory.mktemp("backbone"), width=32)))
    texts = [" ".join(rng.sample([*WORDS, "zzz"], 4)) for _ in range(4000)]
    model = Prefilter(encoder)
    model.learn_vocabulary(texts)
    fit_prefilter(model, texts[500:], [float("zzz" in text) for text in texts[500:]], rng)
    set_threshold(model, [[text] for text in texts[:500] if "zzz" in text], lost=0)
    model.threshold -= 1
    return model


def test_it_keeps_what_it_learned_to_keep(model):
    texts = ["the cat sat", "the zzz sat", "", "on a warm mat zzz"]
    assert model.keep(texts) == ["the zzz sat", "on a warm mat zzz"]
    assert model.keep([]) == []


def test_another_language_or_script_always_passes(model):
    texts = ["die katze schlaeft", "the cat sat on our mat el gato duerme", "the cat sat on a 猫"]
    assert model.keep(texts) == texts
    assert model.keep(["the cat sat on a xylophone"]) == []


@given(st.lists(sentences, min_size=1, max_size=6))
def test_a_score_does_not_depend_on_its_batch(model, texts):
    singly = [float(model.logits([text])) for text in texts]
    assert model.logits(texts).tolist() == pytest.approx(singly, abs=1e-4)
