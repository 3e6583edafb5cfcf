"""Opting in and out by modmail."""

import re
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from monitor import Allowance, Host, Language, Phrases, Wishes, crisis_lines
from monitor_reddit.api import Api, RefusedError
from monitor_reddit.things import KEEP_HOURS

say = Phrases("monitor_reddit")

# A moderator may archive a request before it has been seen here.
FOLDERS = ("all", "archived", "filtered")
_COMMANDS: dict[str, tuple[str, Language | None]] = {
    "monitor": ("notice", None),
    "monitor english": ("notice", "en"),
    "monitor español": ("notice", "es"),
    "monitor espanol": ("notice", "es"),
    "monitor agree": ("agree", "en"),
    "monitor acepto": ("agree", "es"),
}
# Leaving must not hang on the exact words.
_STOP = re.compile(r"\bmonitor (stop|off|forget|parar)\b")
_BARE_STOP = ("stop", "parar")


class Request(NamedTuple):
    time: float
    conversation: str
    user: str
    kind: str
    language: Language | None


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _time(date: str | None) -> float:
    return datetime.fromisoformat(date).timestamp() if date else 0


class Consent:
    def __init__(self, api: Api, host: Host) -> None:
        self._api, self._host = api, host
        self._replies = Allowance(10, 3600)

    async def catch_up(self, community: str, subreddit: str) -> None:
        """Act on members' requests in the order written. One may be acted on twice, harmlessly."""
        key = f"reddit modmail {subreddit}"
        if (done := await self._host.recall(key)) is None:
            await self._host.remember(key, done := time.time())
        updated = {own: at async for own, at in self._updated(subreddit, done)}
        if not updated:
            return
        # What was written since that list was made waits, or it would overtake unlisted requests.
        latest = max(updated.values())
        requests = [request for own in updated for request in await self._requests(own)]
        for request in sorted(
            (r for r in requests if done < r.time <= latest), key=lambda r: r.time
        ):
            await self._act(community, subreddit, request)
            await self._host.remember(key, request.time)
        await self._host.remember(key, latest)

    async def _updated(self, subreddit: str, since: float) -> AsyncIterator[tuple[str, float]]:
        for folder in FOLDERS:
            after = None
            while True:
                page = await self._api.get(
                    "api/mod/conversations",
                    entity=subreddit,
                    state=folder,
                    sort="user",
                    limit=100,
                    after=after,
                )
                times = {
                    own: _time(page["conversations"][own]["lastUserUpdate"])
                    for own in page["conversationIds"]
                }
                for own, at in times.items():
                    if at > since:
                        yield own, at
                if len(times) < 100 or min(times.values()) <= since:
                    break
                after = page["conversationIds"][-1]

    async def _requests(self, conversation: str) -> list[Request]:
        try:
            found = await self._api.get(f"api/mod/conversations/{conversation}")
        except RefusedError:
            return []
        user = ((found["conversation"].get("participant") or {}).get("name") or "").lower()
        subject, requests, informed = _words(found["conversation"]["subject"]), [], False
        messages: list[Any] = sorted(found["messages"].values(), key=lambda m: _time(m["date"]))
        for number, message in enumerate(messages):
            author, words = message["author"]["name"].lower(), _words(message["bodyMarkdown"])
            if author == self._api.own_name and not message["isInternal"]:
                informed |= "monitor agree" in words or "monitor acepto" in words  # the notice
            if author != user or author == self._api.own_name:
                continue
            heading = subject if number == 0 else ""
            kind, language = _COMMANDS.get(words) or _COMMANDS.get(heading) or ("", None)
            if _STOP.search(f"{heading} {words}") or (informed and words in _BARE_STOP):
                kind, language = "stop", "es" if "parar" in words else None
            if kind:
                # Consent counts only as an answer to the notice.
                kind = "notice" if kind == "agree" and not informed else kind
                requests.append(Request(_time(message["date"]), conversation, user, kind, language))
        return requests

    async def _act(self, community: str, subreddit: str, request: Request) -> None:
        settings = self._host.community(community)
        language = request.language or settings.language
        if request.kind == "agree":
            await self._host.opt_in(community, request.user, Wishes(language))
        elif request.kind == "stop":
            await self._host.erase_member(community, request.user)
        lines = "\n".join(f"- {line}" for line in crisis_lines(settings.countries, language))
        text = say(
            language,
            request.kind,
            subreddit=subreddit,
            hours=KEEP_HOURS,
            days=self._host.retention.reading_days,
            age=settings.least_age,
            lines=lines,
        )
        if self._replies.take(request.user):
            with suppress(RefusedError):  # they may be muted, or gone
                path = f"api/mod/conversations/{request.conversation}"
                await self._api.post(path, body=text, isInternal=False, isAuthorHidden=False)
