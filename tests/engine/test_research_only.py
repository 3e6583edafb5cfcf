"""What the engine gives a research-only detector, and what it keeps from the others."""

import os
import time

import pytest

from monitor import Assessment, Community, Detector, InputError, Reading, Row
from monitor.config import Config
from monitor.engine.child import Failure
from monitor.engine.core import Engine
from monitor.plugin_api.registry import Registry
from monitor.plugin_api.results import review_fields, review_from
from monitor.replay.run import replay


class Remote(Detector):
    name = "remote"
    research_only = True

    def start_run(self, run):
        self.run = run

    def version(self):
        return str(self.run.folder)

    def read(self, texts):
        self.run.count(requests=len(texts))
        if "slow" in texts:
            self.run.extend_deadline(600)
            time.sleep(0.5)
        if "crash" in texts:
            os._exit(1)
        while "hang" in texts:  # Counting alone must not keep a call alive.
            self.run.count(polls=0)
            time.sleep(0.01)
        return [Reading(0.5) for _ in texts]


class Explaining(Detector):
    name = "explaining"

    @classmethod
    def follows(cls, settings):
        return 1

    def start_run(self, run):
        raise AssertionError("only a research-only detector gets the run")

    def version(self):
        return "1"

    def review(self, texts):
        return Assessment(0.5, rationale=f"quoting {texts[0]} \ud83d")


def engine_with(*detectors, live=False, **settings):
    registry = Registry()
    registry.detectors.update({cls.name: cls for cls in detectors})
    names = [cls.name for cls in detectors]
    config = Config(engine={"detectors": names, "policy": "threshold", **settings})
    return Engine(config, registry, live=live)


def test_an_extension_lasts_for_one_call_and_counts_outlive_the_worker(tmp_path):
    engine = engine_with(Remote)
    engine.use_output_folder(tmp_path)

    def read(text, seconds):
        return engine._worker.attempt(engine.readers["remote"], "read", [text], seconds)[0]

    with engine:
        assert engine.plugins["remote"].info == str(tmp_path)
        assert read("slow", 0.3) == Reading(0.5)
        assert read("hang", 0.3) == Failure("missed its deadline")
        assert read("crash", 30) == Failure("crashed the worker")
    assert engine.usage["remote"]["requests"] == 3


def test_no_rationale_and_no_research_only_result_is_cached(own_cache):
    users = {"ana": [Row("ana", None, "private words")]}
    with engine_with(Remote, Explaining) as engine:
        for _ in range(2):
            engine.reviews._recent.clear()
            (outcome,) = replay(engine, users, Community(), own_cache).outcomes
            assert outcome.views["explaining"].rationale == "quoting private words ?"
    assert engine.usage["remote"]["requests"] == 2
    assert b"private words" not in own_cache.read_bytes()


def test_the_service_stores_and_logs_a_review_without_its_rationale():
    review = Assessment(0.5, "low", rationale="private words")
    assert review_from(review_fields(review)) == Assessment(0.5, "low")
    assert "private" not in repr(review)


def test_a_live_engine_and_a_cluster_refuse_it():
    with pytest.raises(InputError, match="remote is only for replay and competitions"):
        engine_with(Remote, live=True)
    with pytest.raises(InputError, match="remote does not run on a Ray cluster"):
        engine_with(Remote, ray_address="local")
