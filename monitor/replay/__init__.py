"""Runs the engine over files of past messages, and measures its decisions."""

from monitor.replay.study import Study, replay

__all__ = ["Study", "replay"]
