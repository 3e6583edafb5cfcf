"""Opting in and out by modmail."""

import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from monitor import (
    TERMS,
    Allowance,
    Host,
    Language,
    PlatformTerms,
    Problem,
    ProblemKind,
    Wishes,
    languages,
)
from monitor_reddit.api import Api, RefusedError, UnavailableError
from monitor_reddit.modmail import Modmail, Request, Update
from monitor_reddit.things import KEEP_HOURS
from monitor_reddit.wording import say

FAILED_SECONDS = 3600  # How long a conversation that keeps failing is reported as a problem.


def _terms(subreddit: str, age: int, language: Language) -> PlatformTerms:
    keywords = {name: say(language, f"keyword.{name}") for name in ("agree", "stop")}
    return PlatformTerms(
        place=f"r/{subreddit}",
        identity=say(language, "terms.identity"),
        instructions=say(language, "terms.instructions", age=age, **keywords),
        kept=say(language, "terms.kept"),
        told=say(language, "terms.told"),
        leaving=say(language, "terms.leaving"),
        keep_hours=KEEP_HOURS,
        markdown=True,
    )


def _written(request: Request) -> datetime:
    return datetime.fromtimestamp(request.time, UTC)


def _switches(language: Language) -> str:
    """Say in each other language how to get the notice in it. Reddit does not tell theirs."""
    others = (code for code in languages() if code != language)
    return " ".join(say(code, "switch", word=say(code, "keyword.language")) for code in others)


class Consent:
    def __init__(self, api: Api, host: Host) -> None:
        self._modmail, self._host = Modmail(api), host
        self._replies = Allowance(10, 3600)
        self._failing_since: dict[str, float] = {}  # By conversation.

    async def catch_up(self, community: str, subreddit: str) -> None:
        """Act on members' requests in the order written. One may be acted on twice, harmlessly.

        A conversation that fails is tried again at later polls, and holds up nothing meanwhile.
        """
        key = f"reddit modmail {subreddit}"
        if (done := await self._host.recall(key)) is None:
            await self._host.remember(key, done := await self._modmail.latest_update(subreddit))
        # By conversation: the time after which its requests are still to be acted on.
        retries: dict[str, float] = await self._host.recall(f"{key} retries") or {}
        updated = await self._modmail.updated(subreddit, done)
        # Newer messages wait for the next poll, or they would overtake requests not listed yet.
        latest = max((update.time for update in updated.values()), default=done)
        if updated:
            # An earlier request may have arrived in one folder while the next was being listed.
            updated |= await self._modmail.updated(subreddit, done)
        due = {own: retries.get(own, done) for own in [*updated, *list(retries)[:1]]}
        requests, failed = await self._fetch(due, updated)

        async def save_retries() -> None:
            await self._host.remember(f"{key} retries", retries)

        if failed:  # They go last, so that each has its turn.
            retries = {own: at for own, at in retries.items() if own not in failed} | failed
            await save_retries()
        requests = sorted((r for r in requests if r.time <= latest), key=lambda r: r.time)
        rejoins = await self._rejoins(community, requests)
        for request in requests:
            try:
                effective = await self._unless_overtaken(key, request)
                await self._act(community, subreddit, effective, request in rejoins)
            except UnavailableError:  # It has taken effect, but the member has had no answer.
                failed.setdefault(request.conversation, request.time - 0.001)
                retries[request.conversation] = failed[request.conversation]
                await save_retries()
            await self._host.remember(key, done := max(done, request.time))
        if latest > done:
            await self._host.remember(key, latest)
        if recovered := (retries.keys() & due.keys()) - failed.keys():
            retries = {own: at for own, at in retries.items() if own not in recovered}
            await save_retries()
        self._report(community, retries)

    async def _fetch(
        self, due: dict[str, float], updated: dict[str, Update]
    ) -> tuple[list[Request], dict[str, float]]:
        """Return the requests after each conversation's time, and the conversations that failed."""
        requests, failed = [], {}
        for conversation, since in due.items():
            try:
                found = await self._modmail.requests(conversation)
            except (RefusedError, UnavailableError):
                failed[conversation] = since
                found = updated[conversation].opt_outs if conversation in updated else []
            requests += [request for request in found if request.time > since]
        return requests, failed

    async def _rejoins(self, community: str, requests: list[Request]) -> set[Request]:
        """Return the valid opt-ins that follow their member's own opt-out among these requests.

        They are checked beforehand, because that opt-out's erasure will be dated after them.
        """
        left, found = set(), set()
        for request in requests:
            if request.kind == "stop":
                left.add(request.user)
            is_rejoin = request.kind == "agree" and request.user in left
            if is_rejoin and not await self._host.is_outdated(
                community, request.user, _written(request)
            ):
                found.add(request)
        return found

    async def _unless_overtaken(self, key: str, request: Request) -> Request:
        """Turn a delayed opt-in into a request for the notice if an opt-out has followed it.

        The opt-out of someone who is not enrolled leaves no record, so anyone's opt-out counts.
        """
        last_opt_out = await self._host.recall(f"{key} last opt-out") or 0
        if request.kind == "stop":
            await self._host.remember(f"{key} last opt-out", max(last_opt_out, request.time))
        overtaken = request.kind == "agree" and request.time < last_opt_out
        return request._replace(kind="notice") if overtaken else request

    def _report(self, community: str, retries: dict[str, float]) -> None:
        subject, problem = f"modmail of {community}", None
        first = {own: self._failing_since.get(own, time.time()) for own in retries}
        self._failing_since |= first
        if recent := [own for own, at in first.items() if time.time() - at < FAILED_SECONDS]:
            detail = (
                f"Reddit fails on modmail that may hold an opt-out (conversations: {len(recent)}); "
                "look for one in the latest modmail"
            )
            problem = Problem(ProblemKind.MESSAGES_MISSED, detail, community, "source reddit")
        self._host.report(subject, problem)

    async def _act(self, community: str, subreddit: str, request: Request, checked: bool) -> None:
        host, user, settings = self._host, request.user, self._host.community(community)
        wishes = await host.wishes(community, user) or Wishes()
        language = request.language or wishes.language or settings.language
        if request.kind == "agree":
            # After a restore, requests come again that are older than their member's erasure.
            wishes = replace(wishes, language=language)
            written = _written(request)
            to_check = None if checked else written
            if not await host.opt_in(community, user, wishes, request.terms, to_check, written):
                request = request._replace(kind="notice")
        elif request.kind == "stop":
            await host.erase_member(community, user)
        paragraphs = []
        if request.kind in ("agree", "stop"):
            stop = say(language, "keyword.stop")
            paragraphs.append(say(language, request.kind, subreddit=subreddit, stop=stop))
        if await host.offer_terms(community, user) or request.kind == "notice":
            if (await host.agreed_terms(community, user) or TERMS) < TERMS:
                paragraphs.append(say(language, "notice.changed"))
            terms = _terms(subreddit, settings.least_age, language)
            paragraphs += [host.consent_notice(community, language, terms), _switches(language)]
        if paragraphs and self._replies.take(user):
            with suppress(RefusedError):  # The member may be muted or deleted.
                await self._modmail.reply(request.conversation, "\n\n".join(paragraphs).strip())
