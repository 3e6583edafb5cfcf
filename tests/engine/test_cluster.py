"""The read step on a local Ray cluster, on loopback and without usage reports."""

import os
import sys

import pytest

from monitor import Community, read_histories
from monitor.config import Config
from monitor.engine.core import Engine
from monitor.plugin_api.registry import Registry
from monitor.replay.run import replay
from tests.support import toys
from tests.support.corpus import write_corpus
from tests.support.harness import live

ON_RAY = {"ray_address": "auto", "ray_workers": 2}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    # Without this file, Ray queries the cloud metadata services even when usage reports are off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # this keeps Ray on loopback
        patch.setenv("HOME", str(home))
        patch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
        import ray

        ray.init(
            "local",
            num_cpus=2,
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=80_000_000,
            _node_ip_address="127.0.0.1",
            log_to_driver=False,
        )
        yield ray
        ray.shutdown()


def engine_of(*detectors, **options):
    return Engine(
        Config(engine={"detectors": detectors, "policy": "threshold"} | options), Registry([toys])
    )


def test_a_cluster_decides_as_one_machine_does_and_a_killed_worker_loses_nothing(cluster, tmp_path):
    users = read_histories(write_corpus(tmp_path, 30)[0])
    with engine_of("number", "unruly") as engine:
        expected = replay(engine, users, Community()).outcomes
    with engine_of("number", "unruly", **ON_RAY) as engine:
        assert replay(engine, users, Community()).outcomes == expected
        workers = {results["unruly"].extra["pid"] for results in engine.read(["pid"] * 4)}
        found = engine.read(
            [f"0.{n} once {tmp_path / 'killed'} x" if n == 3 else f"0.{n}" for n in range(9)]
        )
        assert [results["number"].score for results in found] == [n / 10 for n in range(9)]
        assert len(workers) == 2 and int((tmp_path / "killed").read_text()) in workers
        (failed,) = engine.read([f"raise {toys.SECRET}"])
        assert failed["unruly"].reason.startswith("ValueError at toys.py")


async def test_the_service_reads_on_the_cluster_and_falls_back_to_local_reading(
    cluster, tmp_path, monkeypatch
):
    async with live(tmp_path, engine={"detectors": ["number"]} | ON_RAY) as service:
        await service.say("0 hello", "1 now!")
        assert (len(service.inbox.alerts), service.service.health.problems) == (1, {})
        assert cluster.available_resources().get("CPU", 0) < 2
        monkeypatch.setattr(cluster, "get", None)
        await service.say("1 now!", user="ben")
        assert (
            len(service.inbox.alerts) == 2 and "detector cluster" in service.service.health.problems
        )
