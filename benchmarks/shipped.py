"""The shipped weights on their own sets' test splits: python benchmarks/shipped.py DATA"""

from functools import partial

from sklearn.metrics import f1_score

from common import data_argument, heading, resampled, row
from monitor.learn.backbones import Backbones
from monitor_datd.detector import Datd
from monitor_longformer.detector import Longformer
from monitor_pgnlc.detector import Pgnlc

SETS = {Longformer: "severity", Pgnlc: "depression_reddit", Datd: "datd"}


def main() -> None:
    data, backbones = data_argument(), Backbones(int8=True)
    heading("Shipped model", "Test split", "Macro-F1 (95% interval)")
    for cls, name in SETS.items():
        detector = cls(cls.settings_model())
        detector.load(backbones)
        texts, labels = zip(*data.posts(name), strict=True)
        # An abstention counts as the mildest class.
        mildest = "minimum" if cls is Longformer else "0"
        found = [
            one.label or str(int(one.score >= 0.5)) if one else mildest
            for one in detector.read(texts)
        ]
        row(f"`{cls.name}`", name, resampled(partial(f1_score, average="macro"), labels, found))


if __name__ == "__main__":
    main()
