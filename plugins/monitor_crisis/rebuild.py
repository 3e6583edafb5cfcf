"""Rebuilds the shipped model: python -m monitor_crisis.rebuild DATA"""

import random
import sys
from pathlib import Path

import torch

from monitor.learn.backbones import Backbones
from monitor.learn.classifier import Classifier
from monitor.learn.corpora import PublicData
from monitor.learn.encoder import Encoder
from monitor.learn.files import save_model
from monitor.learn.fitting import Example, encode_all, fit_adapted, fit_quick, hardest, narrowed
from monitor_crisis.detector import MODEL_FILE, SHIPPED
from monitor_crisis.material import YES, Material, gather

# A doubtful label is dropped if a head fitted to the trusted ones is this sure that it is wrong.
SURELY_NO, SURELY_YES = -3.5, 1.5
GATE = -5.0  # about one ordinary English piece in fifteen passes it
# Of held-out ordinary English messages. They are unscreened, and about one in 10,000 is a real one.
ALERTS = 4 / 10_000
BLEND = (0.15, 0.3, 0.6)


def _plausible(judge: Classifier, doubtful: list[Example]) -> list[Example]:
    logits = judge.logits([example.pieces for example in doubtful])[:, 0].tolist()
    return [
        example
        for example, logit in zip(doubtful, logits, strict=True)
        if (logit > SURELY_NO if example.targets == YES else logit < SURELY_YES)
    ]


def fit(encoder: Encoder, material: Material, rng: random.Random) -> Classifier:
    trusted = material.written * 3 + [e for varied in material.varied for e in varied]
    judge = Classifier(encoder, outputs=1)
    trusted += material.real * 2
    fit_quick(judge, trusted + material.ordinary, 2, rng)
    posts, tweets, personal = (
        _plausible(judge, doubtful)
        for doubtful in (material.posts, material.tweets, material.personal)
    )
    model = Classifier(encoder, outputs=1)
    fit_quick(model, trusted + (posts + tweets) * 2 + material.ordinary + personal, 3, rng)

    # The adapted layers meet only what the quick head doubts, so that is what they train on.
    mined, troubled = hardest(model, material.ordinary, 12000), hardest(model, personal, 3600)
    always = material.written + tweets + narrowed(model, posts) + mined[:2000] + troubled[:600]
    real = rng.sample(material.real, len(material.real))
    epochs = [
        always + varied + real[n % 2 :: 2] + mined[2000 + n :: 4] + troubled[600 + n :: 4]
        for n, varied in enumerate(material.varied)
    ]
    fit_adapted(model, epochs, rng, print)
    return model


def set_operating_point(model: Classifier, data: PublicData) -> None:
    """Move 0.5 to where held-out ordinary messages raise the budgeted share of alerts."""
    model.gate[:], model.blend[:] = GATE, torch.tensor(BLEND)
    logits = model.logits(encode_all(model.encoder, data.ordinary("en").tune))[:, 0]
    allowed = int(len(logits) * ALERTS)
    model.shift[:] = -logits.topk(allowed + 1).values[-2:].mean()


def main() -> None:
    data, encoder, rng = PublicData(Path(sys.argv[1])), Backbones().get(), random.Random(0)
    torch.manual_seed(0)
    model = fit(encoder, gather(encoder, data, rng), rng)
    set_operating_point(model, data)
    save_model(SHIPPED / MODEL_FILE, model.tensors())


if __name__ == "__main__":
    main()
