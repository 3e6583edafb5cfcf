"""Opting in and out by modmail."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from monitor import Allowance, Host, Language, PlatformTerms, Wishes
from monitor_reddit import commands
from monitor_reddit.api import Api, RefusedError
from monitor_reddit.things import KEEP_HOURS
from monitor_reddit.wording import say

# A moderator may archive a request before it has been seen here.
FOLDERS = ("all", "archived", "filtered")


class Request(NamedTuple):
    time: float
    conversation: str
    user: str
    kind: str
    language: Language | None


def _time(date: str | None) -> float:
    return datetime.fromisoformat(date).timestamp() if date else 0


def _terms(subreddit: str, age: int, language: Language) -> PlatformTerms:
    keywords = {name: say(language, f"keyword.{name}") for name in ("agree", "stop")}
    return PlatformTerms(
        place=f"r/{subreddit}",
        identity=say(language, "terms.identity"),
        instructions=say(language, "terms.instructions", age=age, **keywords),
        kept=say(language, "terms.kept"),
        told=say(language, "terms.told"),
        keep_hours=KEEP_HOURS,
        markdown=True,
    )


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
        # Newer messages wait for the next poll, or they would overtake requests not listed yet.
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
        subject, requests, informed = found["conversation"]["subject"], [], False
        messages: list[Any] = sorted(found["messages"].values(), key=lambda m: _time(m["date"]))
        for number, message in enumerate(messages):
            author, body = message["author"]["name"].lower(), message["bodyMarkdown"]
            if author == self._api.own_name and not message["isInternal"]:
                informed |= commands.is_notice(body)
            if author != user or author == self._api.own_name:
                continue
            if command := commands.parse(subject if number == 0 else "", body, informed):
                requests.append(Request(_time(message["date"]), conversation, user, *command))
        return requests

    async def _act(self, community: str, subreddit: str, request: Request) -> None:
        language = request.language or self._host.community(community).language
        if request.kind == "agree":
            await self._host.opt_in(community, request.user, Wishes(language))
        elif request.kind == "stop":
            await self._host.erase_member(community, request.user)
        if request.kind == "notice":
            terms = _terms(subreddit, self._host.community(community).least_age, language)
            text = self._host.consent_notice(community, language, terms)
        else:
            text = say(
                language, request.kind, subreddit=subreddit, stop=say(language, "keyword.stop")
            )
        if self._replies.take(request.user):
            with suppress(RefusedError):  # The member may be muted or deleted.
                path = f"api/mod/conversations/{request.conversation}"
                await self._api.post(path, body=text, isInternal=False, isAuthorHidden=False)
