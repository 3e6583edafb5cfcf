"""A discussion thread that a corpus gives as the context of one user's words."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self


@dataclass(frozen=True, slots=True)
class ThreadMessage:
    """The opening post of a thread, with its title, or a comment."""

    id: str
    author: str
    time: datetime | None
    text: str
    parent: str | None = None  # the `id` of the message that it replies to


@dataclass(frozen=True, slots=True)
class Thread:
    """A whole thread, which counts as one message of `user`. Other authors are only context."""

    user: str
    messages: tuple[ThreadMessage, ...]  # the opening post first

    @classmethod
    def alone(cls, text: str) -> Self:
        """Return a thread for a message that has none."""
        return cls("user", (ThreadMessage("1", "user", None, text),))

    @property
    def own(self) -> list[ThreadMessage]:
        """The messages that the user wrote."""
        return [message for message in self.messages if message.author == self.user]

    @property
    def text(self) -> str:
        """The user's own words, which is what a detector that ignores threads reads."""
        return "\n\n".join(message.text for message in self.own if message.text)

    @property
    def whole_text(self) -> str:
        """Everyone's words, without their authors."""
        return "\n\n".join(message.text for message in self.messages if message.text)
