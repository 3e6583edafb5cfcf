"""Polls Reddit by paging back from the newest item. A deleted `before` anchor would stall it."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime

from monitor import Host, Problem, ProblemKind, RetryLaterError, Source
from monitor_reddit.api import Api, RefusedError
from monitor_reddit.consent import Consent
from monitor_reddit.settings import RedditSettings
from monitor_reddit.things import Thing, as_message, is_gone

PART = "source reddit"
LISTINGS = ("new", "comments")
PAGE = 100
DEPTH = 900  # A listing ends at about 1,000 items, some of which may have been removed.
OVERLAP_SECONDS = 300  # Allows for items that are listed late, and for clock differences.
GAP_SECONDS = 3600  # How long a gap is reported as a problem.


@dataclass
class _RecheckQueue:
    """What is still to be checked for edits and deletions, before starting over."""

    messages: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)


class RedditSource(Source):
    """Reads the posts and comments of the configured subreddits, with consent by modmail."""

    name = "reddit"
    settings_model = RedditSettings
    settings: RedditSettings
    stalls_after = 900  # Reddit may make us wait out its ten-minute window

    def __init__(self, settings: RedditSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._api = Api(settings)
        self._consent = Consent(self._api, host)
        self._rechecks = {name: _RecheckQueue() for name in settings.communities}
        self._gaps: dict[str, float] = {}

    @property
    def communities(self) -> Collection[str]:
        return self.settings.communities

    async def check(self) -> None:
        for community, subreddit in self.settings.subreddits.items():
            self._report_access(community, await self._api.missing_rights(subreddit))

    async def connect(self) -> None:
        await self.check()

    async def disconnect(self) -> None:
        await self._api.close()

    async def listen(self) -> None:
        while True:
            try:
                await self.poll()
            except RetryLaterError as pause:
                await asyncio.sleep(pause.seconds)
            else:
                await asyncio.sleep(self.settings.poll_seconds)

    async def poll(self) -> None:
        for community, subreddit in self.settings.subreddits.items():
            problem = None
            try:
                # First, so that nothing more is stored of someone who has asked to leave.
                await self._consent.catch_up(community, subreddit)
                for listing in LISTINGS:
                    await self._catch_up(community, f"r/{subreddit}/{listing}")
                await self._sync_edits(community)
            except RefusedError as error:  # the other subreddits go on
                problem = (
                    await self._api.missing_rights(subreddit) or f"Reddit answered {error.status}"
                )
            self._report_access(community, problem)
            self.heard()
        for subject in [s for s, since in self._gaps.items() if time.time() - since > GAP_SECONDS]:
            del self._gaps[subject]
            self.host.report(subject, None)

    def _report_access(self, community: str, cause: str | None) -> None:
        problem = Problem(ProblemKind.CHAT_UNREADABLE, cause, community, PART) if cause else None
        self.host.report(f"watched chat of {community}", problem)

    async def _catch_up(self, community: str, path: str) -> None:
        # Most items are never stored, so a time, and not an id, marks how far back to go.
        started, after, things = time.time(), None, []
        done = await self.host.recall(f"reddit {path}") or started
        since, oldest = done - OVERLAP_SECONDS, started
        while True:
            page = (await self._api.get(path, limit=PAGE, after=after))["data"]
            things += [child["data"] for child in page["children"]]
            oldest = float(things[-1]["created_utc"]) if things else oldest
            if oldest < since or not (after := page["after"]):
                break
        new = [thing for thing in things if float(thing["created_utc"]) >= since]
        await self._submit(community, await self._parents(community, new, done) + new)
        if oldest > done and len(things) >= DEPTH:
            first, last = (
                f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d %H:%M}" for t in (done, oldest)
            )
            self._gaps[subject := f"source reddit (gap in {path})"] = started
            detail = f"Reddit no longer lists what was written from {first} to {last} UTC"
            self.host.report(subject, Problem(ProblemKind.MESSAGES_MISSED, detail, community, PART))
        await self.host.remember(f"reddit {path}", started)

    async def _submit(self, community: str, things: list[Thing]) -> None:
        # Ids have no order. Within one second there is only the listing's, which is newest first.
        ordered = things[::-1]
        ordered.sort(key=lambda thing: float(thing["created_utc"]))
        if messages := [as_message(community, thing) for thing in ordered if not is_gone(thing)]:
            await self.host.submit(messages)

    async def _parents(self, community: str, things: list[Thing], done: float) -> list[Thing]:
        """Return the kept messages that new comments reply to, as they are now.

        A reply is read with its parent, whose edit or deletion cannot wait for `_sync_edits`.
        """
        unseen = [thing for thing in things if float(thing["created_utc"]) >= int(done)]
        parents = {thing["parent_id"] for thing in unseen if thing.get("parent_id")}
        if not parents:
            return []
        kept = [name for name in await self.host.kept_messages(community) if name in parents]
        found = []
        for start in range(0, len(kept), PAGE):
            found += await self._fetch_again(community, kept[start : start + PAGE])
        return found

    async def _fetch_again(self, community: str, names: list[str]) -> list[Thing]:
        """Return those of these kept messages that still exist, and erase the others."""
        listing = await self._api.get("api/info", id=",".join(names))
        found = [c["data"] for c in listing["data"]["children"] if not is_gone(c["data"])]
        for name in set(names) - {thing["name"] for thing in found}:
            await self.host.erase_message(community, name)
        return found

    async def _sync_edits(self, community: str) -> None:
        """Fetch kept messages and accounts in turn, since Reddit announces no edit or deletion."""
        queue = self._rechecks[community]
        queue.messages = queue.messages or await self.host.kept_messages(community)
        if some := queue.messages[-PAGE:]:
            found = await self._fetch_again(community, some)
            await self.host.amend([as_message(community, thing) for thing in found])
            del queue.messages[-PAGE:]
        queue.members = queue.members or await self.host.consenting(community)
        if queue.members:
            user = queue.members.pop()
            try:
                await self._api.get(f"user/{user}/about")
            except RefusedError as error:
                if error.status == 404:  # the account was deleted
                    await self.host.erase_member(community, user)
