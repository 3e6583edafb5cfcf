"""Prometheus's metrics. No label names a member or a community."""

from collections.abc import Iterator
from types import SimpleNamespace

from prometheus_client import PROCESS_COLLECTOR, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from monitor.scoring.backlog import Backlog, measure
from monitor.service.core import Service


async def exposition(service: Service) -> bytes:
    try:
        waiting = await service.store.run(measure)
    except Exception:  # the rest says what is wrong
        waiting = None
    found = [*_own(service), *(_stored(waiting) if waiting else ()), *PROCESS_COLLECTOR.collect()]
    return generate_latest(SimpleNamespace(collect=lambda: found))


def _labelled(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    words: str,
    label: str,
    values: dict[str, float],
) -> Metric:
    family = kind(f"monitor_{name}", words, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _own(service: Service) -> Iterator[Metric]:
    yield GaugeMetricFamily(
        "monitor_problems", "Parts with a problem", len(service.health.problems)
    )
    yield GaugeMetricFamily(
        "monitor_failing", "Vital parts that fail", len(service.watchdog.failing)
    )
    silent = {
        n: s.plugin.silent_seconds for n, s in service.sources.items() if s.plugin.stalls_after
    }
    yield _labelled(
        GaugeMetricFamily, "source_silent_seconds", "Since a source heard", "source", silent
    )
    counts = {name: float(service.health.counts[name]) for name in service.health.COUNTED}
    yield _labelled(CounterMetricFamily, "events", "Since the start", "kind", counts)


def _stored(waiting: Backlog) -> Iterator[Metric]:
    for name, words, value in (
        ("pending_messages", "Not yet decided", waiting.pending),
        ("failed_messages", "To be tried again", waiting.failed),
        ("backlog_seconds", "The longest wait of a pending message", waiting.waited_seconds),
        ("unsent_alerts", "Due, and not yet delivered", waiting.unsent),
    ):
        yield GaugeMetricFamily(f"monitor_{name}", words, value)
    cases = {str(level): float(count) for level, count in waiting.open_cases.items()}
    yield _labelled(GaugeMetricFamily, "open_cases", "Not resolved", "level", cases)
