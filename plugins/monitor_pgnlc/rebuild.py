"""Rebuilds the shipped model: python -m monitor_pgnlc.rebuild DATA"""

import sys
from pathlib import Path

from monitor.learn.corpora import PublicData
from monitor_pgnlc.detector import Pgnlc
from monitor_pgnlc.settings import Recipe
from monitor_pgnlc.training import SUSPECTS_FILE, train


def main() -> None:
    train(PublicData(Path(sys.argv[1])).training("depression_reddit", Pgnlc.shipped), Recipe())
    (Pgnlc.shipped / SUSPECTS_FILE).unlink()


if __name__ == "__main__":
    main()
