"""The data in members' buttons and in links to the private chat. Old ones must keep working."""

import hashlib
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from telegram import InlineKeyboardButton as Button

from monitor import FIRST_TERMS, TERMS, Language, Topic
from monitor_telegram.wording import say

UPDATE_LIFETIME = timedelta(hours=24, minutes=-1)  # Telegram drops an update after a day.


class Press(NamedTuple):
    action: str
    token: str  # Empty if the button is for no community in particular.
    language: str  # The language of the message that it was under.
    terms: int  # The version of the terms when that message was written.
    earliest: datetime  # Telegram does not say when a button was pressed, but it was not earlier.
    time: datetime | None = None  # Where it falls among the dates of messages; see `Timeline`.


def token(community: str | None) -> str:
    """Return a short id that fits in a deep link, and stays the same when the group is upgraded."""
    return hashlib.sha256(community.encode()).hexdigest()[:20] if community else ""


def button(label: str, action: str, community: str | None, language: Language) -> Button:
    return Button(label, callback_data=f"{action}:{token(community)}-{language}:{TERMS}")


def talk_button(community: str | None, language: Language, topic: Topic = "self") -> Button:
    return button(say(language, "choice.talk"), f"talk_{topic}", community, language)


def parse_press(data: str, message_date: datetime) -> Press:
    # A message's date is rounded down to the second, and nobody reads and presses within one.
    earliest = max(message_date + timedelta(seconds=1), datetime.now(UTC) - UPDATE_LIFETIME)
    action, target, version = [*data.split(":"), "", ""][:3]
    given, _, language = target.partition("-")
    known = {str(terms): terms for terms in range(FIRST_TERMS, TERMS + 1)}
    return Press(action, given, language, known.get(version, FIRST_TERMS), earliest)


def start_argument(community: str, language: Language, command: str = "") -> str:
    return f"{token(community)}-{language}-{command}".removesuffix("-")


def parse_start(argument: str) -> tuple[str, str, str]:
    """Return the token, the language and the command of a link. Each may be empty."""
    given, language, command = [*argument.split("-"), "", ""][:3]
    return given, language, command
