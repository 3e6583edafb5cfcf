"""Chooses what other people wrote in the user's threads, to send along as context."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

from monitor import Thread

MAX_COMMENT_CHARS = 2000  # so that one long post does not crowd out all the others
FIELD_CHARS = 70  # the keys and the relation around each text


class Comment(TypedDict):
    message: int  # which of the user's messages shares its thread, counted from 1
    relation: str
    text: str


def context_size(comments: Sequence[Comment]) -> int:
    return sum(len(comment["text"]) + FIELD_CHARS for comment in comments)


def context_of(threads: Sequence[Thread], limit: int) -> list[Comment]:
    """Return the comments that fit: those closest to the user's words, and newer threads, first."""
    candidates = [
        (rank, Comment(message=number, relation=relation, text=text[:MAX_COMMENT_CHARS]))
        for number, thread in enumerate(threads, 1)
        for rank, relation, text in _by_others(thread)
    ]
    kept = []
    for _, comment in sorted(candidates, key=lambda pair: (pair[0], -pair[1]["message"])):
        if (size := context_size([comment])) <= limit:
            kept.append(comment)
            limit -= size
    return sorted(kept, key=lambda comment: comment["message"])


def _by_others(thread: Thread) -> Iterator[tuple[int, str, str]]:
    """Yield each other writer's message: its rank, its relation to the user, and its text."""
    own_ids, parents = {m.id for m in thread.own}, {m.parent for m in thread.own}
    for message in thread.messages:
        if message.author == thread.user or not message.text:
            continue
        if message.id in parents:
            yield 0, "the person replied to this", message.text
        elif message is thread.messages[0]:
            yield 1, "opening post", message.text
        elif message.parent in own_ids:
            yield 2, "reply to the person", message.text
        else:
            yield 3, "other comment", message.text
