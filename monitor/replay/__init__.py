"""Runs the engine over files of past messages, and measures its decisions."""

from monitor.replay.comparison import Comparison
from monitor.replay.notebook import compare, replay
from monitor.replay.study import Study

__all__ = ["Comparison", "Study", "compare", "replay"]
