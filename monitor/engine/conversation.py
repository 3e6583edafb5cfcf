"""The rules for reading a message with the member's earlier messages, or with a question.

They are pure functions, so that the live service and replay apply the same rules. An "arrival" is
a message that has just arrived.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from monitor.plugin_api.results import ContextKind, Decision, Level, Reading, Reply
from monitor.plugin_api.threads import Thread
from monitor.text.joining import MAX_EARLIER

MAX_GAP = timedelta(minutes=10)  # the longest gap between two messages that count as consecutive

# A reply that is longer than this says enough to be read on its own.
ANSWER_WORDS = 12
ANSWER_CHARS = 200
QUESTION_CHARS = 2000


@dataclass(frozen=True, slots=True)
class Utterance:
    """One version of a member's message, with what is needed to read it in context."""

    id: int  # the same as `Entry.id`; an edit does not change it
    version: int  # unique among the member's messages, and higher for a later edit
    time: datetime | None
    text: str | None  # None once the text has expired
    alerted: bool = False  # it was urgent, or part of a joined text that was
    failed: frozenset[str] = frozenset()  # the detectors that failed to read it alone
    reply: Reply | None = None
    thread_replies: tuple[Reply, ...] = ()  # a thread may hold several of the user's answers


@dataclass(frozen=True, slots=True)
class ContextReading:
    """An urgent reading of a joined text, or of an answer with its question. It holds no text."""

    kind: ContextKind
    arrival: int  # the id of the message whose arrival made it urgent
    messages: tuple[int, ...]  # the member's own, oldest first; never the question
    score: float
    indicators: tuple[str, ...]
    readings: Mapping[str, Reading]  # by detector

    @property
    def decision(self) -> Decision:
        return Decision(Level.URGENT, self.score, self.messages, self.indicators)


def run_ending_at(messages: Sequence[Utterance], end: int) -> range:
    """Return the indexes of the consecutive messages that may be joined, ending with `end`.

    The run never includes a message that has raised an alert, so one statement cannot alert twice.
    """
    start = end + 1
    while start > max(end - MAX_EARLIER, 0):
        message = messages[start - 1]
        if message.alerted or message.text is None:
            break
        later = messages[start].time if start <= end else None
        if message.time and later and later - message.time > MAX_GAP:
            break
        start -= 1
    return range(start, end + 1)


def place_of(messages: Sequence[Utterance], arrival: Utterance) -> int:
    """Return the index at which to insert a new message into a list sorted by time, then id."""
    index = len(messages)
    while index:  # search from the end, where nearly every new message belongs
        other = messages[index - 1]
        if other.time and arrival.time and other.time != arrival.time:
            if other.time < arrival.time:
                break
        elif other.id < arrival.id:
            break
        index -= 1
    return index


def is_short_answer(text: str) -> bool:
    return len(text.strip()) <= ANSWER_CHARS and 0 < len(text.split()) <= ANSWER_WORDS


def reply_of(question: str | None, answer: str) -> Reply | None:
    """Return the `Reply` to give to detectors, or None if the answer should be read alone.

    A long question is cut down to its start and its end, because the actual question is often in a
    title or a last line.
    """
    if not (question and question.strip() and is_short_answer(answer)):
        return None
    if len(question) > QUESTION_CHARS:
        half = QUESTION_CHARS // 2
        question = f"{question[: half - 1]}\n{question[-half:]}"
    return Reply(question, answer)


def replies_in(thread: Thread | None) -> tuple[Reply, ...]:
    """Return the user's short answers to the other writers of a thread."""
    if thread is None:
        return ()
    questions = {m.id: m.text for m in thread.messages if m.id and m.author != thread.user}
    replies = (reply_of(questions.get(own.parent or ""), own.text) for own in thread.own)
    return tuple(filter(None, replies))
