"""The read step on a Ray cluster. It is stateless, so a lost worker's share is just read again."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import cloudpickle

from monitor.engine.child import Failure, Runner
from monitor.engine.worker import LoadedPlugin
from monitor.learn.backbones import Backbones
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.health import Health

TRIES = 2
START_SECONDS = 120  # for a new worker to load its models
Jobs = Mapping[str, Sequence[str]]  # texts, by a plugin's key


class _Reader:
    """One actor. Like the worker, it lets no plugin's own words out."""

    def __init__(self, plugins: Mapping[str, tuple[bytes, Any]], backbones: Backbones) -> None:
        import ray

        backbones.device = "cuda" if ray.get_gpu_ids() else "cpu"
        self._runner, self._broken = Runner(), {}
        for key, (pickled, version) in plugins.items():
            if isinstance(own := self._runner.load(key, pickled, backbones), Failure):
                self._broken[key] = Failure(f"cannot load on the cluster: {own.reason}")
            elif own != version:
                self._broken[key] = Failure("has other weights on the cluster")

    def read(self, jobs: Jobs) -> dict[str, list[Any]]:
        return {key: self._attempt(key, list(texts)) for key, texts in jobs.items()}

    def _attempt(self, key: str, texts: list[str]) -> list[Any]:
        if not texts or key in self._broken:
            return [self._broken.get(key)] * len(texts)
        try:
            return self._runner.read(key, texts)
        except (Exception, SystemExit) as error:
            return [Failure(describe(error))] * len(texts)


class Cluster:
    def __init__(self, address: str, size: int, backbones: Backbones, health: Health) -> None:
        self._address, self._backbones, self._health = address, backbones, health
        self._actors: list[Any] = [None] * size
        self._plugins: dict[str, tuple[bytes, Any]] = {}

    def connect(self) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        try:
            import ray
        except ImportError:
            raise InputError("engine.ray_address needs the project's `ray` extra") from None
        self._ray: Any = ray
        if not ray.is_initialized():
            try:
                ray.init(self._address, log_to_driver=False, configure_logging=False)
            except (ConnectionError, ValueError, RuntimeError):
                raise InputError(f"no Ray cluster answers at {self._address}") from None

    def close(self) -> None:
        for place in range(len(self._actors)):
            self._drop(place)

    def read(
        self, plugins: Sequence[LoadedPlugin], texts: Sequence[Sequence[str | None]], seconds: float
    ) -> list[list[Any]]:
        """For each plugin a row of texts, with None where it has nothing to do; gives results.

        A worker gets the same places of every row, so that its detectors share one encoder pass.
        """
        pickled = {
            plugin.key: (cloudpickle.dumps((plugin.cls, plugin.settings)), plugin.info)
            for plugin in plugins
        }
        if [info for _, info in pickled.values()] != [info for _, info in self._plugins.values()]:
            self.close()
        self._plugins, size = pickled, len(self._actors)
        shares = {
            place: {
                plugin.key: [t for t in row[place::size] if t is not None]
                for plugin, row in zip(plugins, texts, strict=True)
            }
            for place in range(size)
        }
        done = self._done({p: jobs for p, jobs in shares.items() if any(jobs.values())}, seconds)
        found = {
            (p, key): iter(some) for p, results in done.items() for key, some in results.items()
        }
        return [
            [next(found[n % size, plugin.key]) for n, text in enumerate(row) if text is not None]
            for plugin, row in zip(plugins, texts, strict=True)
        ]

    def _done(self, shares: dict[int, Any], seconds: float) -> dict[int, dict[str, list[Any]]]:
        done: dict[int, dict[str, list[Any]]] = {}
        for _ in range(TRIES):
            left = {place: jobs for place, jobs in shares.items() if place not in done}
            fresh = {place for place in left if self._actors[place] is None}
            calls = {}
            with suppress(Exception):  # the cluster itself is gone
                for place, jobs in left.items():
                    calls[place] = self._actor(place).read.remote(jobs)
            for place, call in calls.items():
                try:
                    done[place] = self._ray.get(
                        call, timeout=seconds + START_SECONDS * (place in fresh)
                    )
                except Exception:
                    self._drop(place)
        lost = Failure("was lost on the cluster")
        self._health.report("detector cluster", None if len(done) == len(shares) else lost.reason)
        return {
            p: {k: [lost] * len(t) for k, t in jobs.items()} for p, jobs in shares.items()
        } | done

    def _actor(self, place: int) -> Any:
        if self._actors[place] is None:
            resources, size = self._ray.cluster_resources(), len(self._actors)
            gpus = resources.get("GPU", 0)
            needs = {
                "num_cpus": min(resources.get("CPU", 1) / size, 1),
                "num_gpus": gpus and 1 / -(-size // gpus),
            }
            kind = self._ray.remote(_Reader).options(**needs)
            self._actors[place] = kind.remote(self._plugins, self._backbones)
        return self._actors[place]

    def _drop(self, place: int) -> None:
        actor, self._actors[place] = self._actors[place], None
        if actor is not None:
            with suppress(Exception):
                self._ray.kill(actor)
