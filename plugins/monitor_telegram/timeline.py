"""Dates a button press on Telegram's clock, by its place among the updates.

Consent starts with a press, and is compared with the dates of messages. Telegram gives a press no
date, and the local clock may be wrong. But updates are numbered in order, so whatever was written
before a press is no newer than the last message before it.
"""

from datetime import UTC, datetime, timedelta

from telegram import Update

from monitor import Host

_KEY = "telegram timeline"
_SECOND = timedelta(seconds=1)  # Telegram rounds its dates down to this.


class Timeline:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._update_id = 0
        self._date: datetime | None = None  # of the last message
        self._received_at = datetime.now(UTC)  # when that message came, on the local clock
        self._writers: set[int] = set()  # who wrote anything but a command at that date

    async def load(self) -> None:
        if saved := await self._host.recall(_KEY):
            self._update_id, *times = saved
            self._date, self._received_at = map(datetime.fromisoformat, times)

    async def save(self) -> None:
        if self._date:
            times = self._date.isoformat(), self._received_at.isoformat()
            await self._host.remember(_KEY, [self._update_id, *times])

    def add(self, update: Update) -> None:
        number, message, now = update.update_id or 0, update.message, datetime.now(UTC)
        if message and message.date:
            if not self._date or message.date > self._date:
                self._move_to(message.date, now)
            elif message.date < self._date and number > self._update_id:
                self._move_to(message.date, now)  # The estimate below was too late.
            is_command = (message.text or "").startswith("/")
            if message.from_user and message.date == self._date and not is_command:
                self._writers.add(message.from_user.id)
        elif self._date and number != self._update_id + 1:
            # The missing updates may yet come, and may have been written at any time until now.
            self._move_to(self._date + max(now - self._received_at, timedelta()), now)
        self._update_id = number

    def time_of_press(self, user: int, message_date: datetime) -> datetime | None:
        """Return a time between what the user wrote before their press, and what they write after.

        The press must be the last update added. `message_date` is that of the button's message.
        """
        if self._date is None:
            return None
        now = datetime.now(UTC)
        # After an outage, updates come at once that were minutes apart.
        wrote_earlier = user in self._writers and now - self._date >= _SECOND
        is_past = wrote_earlier or now - self._received_at >= _SECOND
        return max(self._date + is_past * _SECOND, message_date)

    def _move_to(self, date: datetime, now: datetime) -> None:
        self._date, self._received_at, self._writers = date, now, set()
