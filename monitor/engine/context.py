"""Reads new messages in context: joined to the member's earlier ones, or with a question.

Which messages are joined depends on which earlier ones were urgent, so the work is sequential by
nature. To read in batches anyway, each conversation is first walked as if nothing in it were
urgent. The texts that this pass needs are read together, and the pass is repeated if any of them
turns out to be urgent or fails.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from monitor.engine.child import Failure
from monitor.engine.conversation import (
    ContextReading,
    Utterance,
    place_of,
    run_ending_at,
)
from monitor.engine.core import Engine
from monitor.engine.reading import BULK_BATCHES, Results, batches, is_urgent_or_failed, readings
from monitor.plugin_api.results import ContextKind, Reply
from monitor.plugin_api.threads import Thread
from monitor.text.joining import MAX_EARLIER, joined_parts

Subject = str | Reply | Thread  # a joined text, an answer with its question, or a whole thread
Progress = Callable[[int, int], None]


class ResultCache(Protocol):
    """A cache of results from earlier runs."""

    def get(self, subject: Subject) -> Results: ...

    def put(self, results: Mapping[Subject, Results]) -> None: ...


@dataclass(frozen=True)
class Conversation:
    """One member's new messages, and the neighbouring messages that have already been read."""

    known: Sequence[Utterance]  # oldest first
    arrivals: Sequence[Utterance]  # in order of arrival


@dataclass
class Findings:
    """The results of reading a conversation in context, keyed by each new message's version."""

    messages: list[Utterance]  # the known and the new messages, oldest first
    urgent: dict[int, ContextReading] = field(default_factory=dict)
    failures: dict[int, dict[str, Failure]] = field(default_factory=dict)  # by detector


class _Request(NamedTuple):
    subject: Subject
    excluded: frozenset[str] = frozenset()  # detectors that must not read it


def read_in_context(
    engine: Engine,
    conversations: Sequence[Conversation],
    cache: ResultCache | None = None,
    progress: Progress = lambda *_: None,
) -> list[Findings]:
    """Read each conversation's new messages in context, and return its findings.

    The findings do not depend on how the messages are divided between calls.
    """
    if not engine.raises_urgent:
        return [Findings([]) for _ in conversations]
    results: dict[_Request, Results] = {}
    findings: dict[int, Findings] = {}
    pending = list(range(len(conversations)))
    while pending:
        passes = {
            number: _ConversationPass(engine, conversations[number], results) for number in pending
        }
        findings |= {number: walk.run() for number, walk in passes.items()}
        wanted = dict.fromkeys(request for walk in passes.values() for request in walk.missing)
        found = _read(engine, list(wanted), cache, progress)
        results |= found
        notable = {r for r, own in found.items() if any(map(is_urgent_or_failed, own.values()))}
        pending = [n for n, walk in passes.items() if not notable.isdisjoint(walk.missing)]
    return [findings[number] for number in range(len(conversations))]


class _ConversationPass:
    """One pass over a conversation. A text that has not been read yet counts as not urgent."""

    def __init__(
        self, engine: Engine, conversation: Conversation, results: Mapping[_Request, Results]
    ) -> None:
        self._engine, self._results, self._arrivals = engine, results, conversation.arrivals
        self._messages = list(conversation.known)
        self._findings = Findings(self._messages)
        self.missing: list[_Request] = []

    def run(self) -> Findings:
        messages = self._messages
        for arrival in self._arrivals:
            index = place_of(messages, arrival)
            other = messages[index] if index < len(messages) else None
            if other is None or other.id != arrival.id:
                messages.insert(index, arrival)
                self._step(index, later_messages=MAX_EARLIER)
                continue
            messages[index] = replace(arrival, alerted=arrival.alerted or other.alerted)
            # True when an old version is retried after its edit has already been read.
            outdated = other.version > arrival.version
            self._step(index, later_messages=0 if outdated else MAX_EARLIER)
            if outdated:
                messages[index] = replace(other, alerted=messages[index].alerted)
        return self._findings

    def _step(self, index: int, later_messages: int) -> None:
        arrival = self._messages[index]
        if arrival.alerted:
            return
        failures: dict[str, Failure] = {}
        for request, parts in self._requests(index, later_messages):
            if (results := self._results.get(request)) is None:
                self.missing.append(request)
                continue
            found = readings(results)
            ids = tuple(self._messages[part].id for part in parts)
            if decision := self._engine.urgent(found, ids):
                kind: ContextKind = "reply" if isinstance(request.subject, Reply) else "joined"
                self._findings.urgent[arrival.version] = ContextReading(
                    kind, arrival.id, ids, decision.score, decision.indicators, found
                )
                for part in parts:
                    self._messages[part] = replace(self._messages[part], alerted=True)
                return
            failures |= {name: r for name, r in results.items() if isinstance(r, Failure)}
        if failures:
            self._findings.failures[arrival.version] = failures

    def _requests(self, index: int, later_messages: int) -> Iterator[tuple[_Request, list[int]]]:
        """Yield what to read for the new message at `index`, with the indexes of the parts.

        A late message or an edit also changes the joined texts of the messages after it.
        """
        messages = self._messages
        for reply in filter(None, (messages[index].reply, *messages[index].thread_replies)):
            yield _Request(reply, messages[index].failed), [index]
        for end in range(index, min(index + later_messages + 1, len(messages))):
            run = run_ending_at(messages, end)
            # A text that crashes a detector would crash it again in every joined text, which would
            # get the detector suspended. So that detector joins only the later messages, until a
            # retry of the text succeeds.
            failed = [part for part in run if messages[part].failed]
            if failed:
                excluded = frozenset().union(*(messages[part].failed for part in failed))
                yield from self._joined(run, excluded, index)
                run = range(failed[-1] + 1, end + 1)
            yield from self._joined(run, frozenset(), index)

    def _joined(
        self, run: range, excluded: frozenset[str], needed: int
    ) -> Iterator[tuple[_Request, list[int]]]:
        """Yield the run's joined text if it has several parts and includes the index `needed`."""
        if len(run) < 2:
            return
        texts = joined_parts([self._messages[part].text or "" for part in run])
        parts = [part for part, text in zip(run[-len(texts) :], texts, strict=True) if text]
        if texts[-1] and len(parts) > 1 and needed in parts:
            yield _Request(" ".join(filter(None, texts)), excluded), parts


def _read(
    engine: Engine, requests: Sequence[_Request], cache: ResultCache | None, progress: Progress
) -> dict[_Request, Results]:
    """Read the requests. A detector skips those that a detector it defers to has read."""
    results: dict[_Request, Results] = {request: {} for request in requests}
    preferred = {name: engine.preferred_detectors(name) for name in engine.context_readers}
    for rank in sorted({len(names) for names in preferred.values()}):
        same_rank = [name for name, names in preferred.items() if len(names) == rank]
        wanted: dict[_Request, list[str]] = {}
        for request, own in results.items():
            read_by = readings(own).keys()
            names = [
                name
                for name in same_rank
                if name not in request.excluded and read_by.isdisjoint(preferred[name])
            ]
            cached = cache.get(request.subject) if cache and names else {}
            own.update((name, cached[name]) for name in names if name in cached)
            if unread := [name for name in names if name not in cached]:
                wanted[request] = unread
        for found in _read_batches(engine, wanted, progress):
            for request, own in found.items():
                results[request] |= own
            if cache:
                cache.put({request.subject: own for request, own in found.items()})
    return results


def _read_batches(
    engine: Engine, wanted: Mapping[_Request, Sequence[str]], progress: Progress
) -> Iterator[dict[_Request, Results]]:
    """Read each request with the detectors that are listed for it, and yield batch by batch."""
    replies = [(r, r.subject) for r in wanted if isinstance(r.subject, Reply)]
    for part in batches([reply.question + reply.answer for _, reply in replies]):
        found: dict[_Request, Results] = {request: {} for request, _ in replies[part]}
        for name in engine.readers:
            own = {request: reply for request, reply in replies[part] if name in wanted[request]}
            read = engine.read_replies(name, list(own.values()))
            for request, result in zip(own, read, strict=True):
                found[request][name] = result
        yield found

    joined = [(r, r.subject) for r in wanted if isinstance(r.subject, str)]
    joined.sort(key=lambda pair: len(pair[1]))  # texts of similar length need the least padding
    texts = [text for _, text in joined]
    for part in batches(texts, BULK_BATCHES * engine.width):
        requests = [request for request, _ in joined[part]]
        skipped: list[Results] = [
            {name: None for name in engine.readers if name not in wanted[request]}
            for request in requests
        ]
        yield {
            request: {name: results[name] for name in wanted[request]}
            for request, results in zip(
                requests, engine.read_fully(texts[part], skipped), strict=True
            )
        }
        progress(part.stop, len(texts))
