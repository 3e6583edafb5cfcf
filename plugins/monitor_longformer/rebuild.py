"""Rebuilds the shipped model: python -m monitor_longformer.rebuild DATA"""

import sys
from pathlib import Path

from monitor.learn.corpora import PublicData
from monitor_longformer.detector import Longformer
from monitor_longformer.settings import Recipe
from monitor_longformer.training import train


def main() -> None:
    data = PublicData(Path(sys.argv[1]))
    train(data.training("severity", Longformer.shipped), Recipe(), data.train("everyday_reddit_en"))


if __name__ == "__main__":
    main()
