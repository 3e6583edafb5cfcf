"""Pages back from the newest item. An anchor on one that was deleted would hear nothing more."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime

from monitor import Host, RetryLaterError, Source
from monitor_reddit.api import Api, RefusedError
from monitor_reddit.consent import Consent
from monitor_reddit.settings import RedditSettings
from monitor_reddit.things import Thing, as_message, is_gone

LISTINGS = ("new", "comments")
PAGE = 100
DEPTH = 900  # a listing ends at about 1,000 items, some of which may have been removed
OVERLAP_SECONDS = 300  # for items that are listed late, and clocks that differ
GAP_SECONDS = 3600  # how long a gap is shown as a problem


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
        self._rounds = {name: _RecheckQueue() for name in settings.communities}
        self._gaps: dict[str, float] = {}

    @property
    def communities(self) -> Collection[str]:
        return self.settings.communities

    async def check(self) -> None:
        for community, subreddit in self.settings.subreddits.items():
            self.host.report(f"watched chat of {community}", await self._api.lacking(subreddit))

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
                await self._mirror(community)
            except RefusedError as error:  # the other subreddits go on
                problem = await self._api.lacking(subreddit) or f"Reddit answered {error.status}"
            self.host.report(f"watched chat of {community}", problem)
            self.heard()
        for subject in [s for s, since in self._gaps.items() if time.time() - since > GAP_SECONDS]:
            del self._gaps[subject]
            self.host.report(subject, None)

    async def _catch_up(self, community: str, path: str) -> None:
        # Most items are never stored, so it is a time that says how far back to go.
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
            self.host.report(
                subject, f"Reddit no longer lists what was written from {first} to {last} UTC"
            )
        await self.host.remember(f"reddit {path}", started)

    async def _submit(self, community: str, things: list[Thing]) -> None:
        # Ids have no order. Within one second there is only the listing's, which is newest first.
        ordered = things[::-1]
        ordered.sort(key=lambda thing: float(thing["created_utc"]))
        if messages := [as_message(community, thing) for thing in ordered if not is_gone(thing)]:
            await self.host.submit(messages)

    async def _parents(self, community: str, things: list[Thing], done: float) -> list[Thing]:
        """The kept messages that new comments reply to, as they are now.

        A reply is read with its parent, whose edit or deletion cannot wait for `_mirror`.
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
        """Returns those of these kept messages that still exist, and erases the others."""
        listing = await self._api.get("api/info", id=",".join(names))
        found = [c["data"] for c in listing["data"]["children"] if not is_gone(c["data"])]
        for name in set(names) - {thing["name"] for thing in found}:
            await self.host.erase_message(community, name)
        return found

    async def _mirror(self, community: str) -> None:
        """Nothing announces an edit or a deletion, so what is kept is asked for again in turn."""
        rounds = self._rounds[community]
        rounds.messages = rounds.messages or await self.host.kept_messages(community)
        if some := rounds.messages[-PAGE:]:
            found = await self._fetch_again(community, some)
            await self.host.amend([as_message(community, thing) for thing in found])
            del rounds.messages[-PAGE:]
        rounds.members = rounds.members or await self.host.consenting(community)
        if rounds.members:
            user = rounds.members.pop()
            try:
                await self._api.get(f"user/{user}/about")
            except RefusedError as error:
                if error.status == 404:  # the account was deleted
                    await self.host.erase_member(community, user)
