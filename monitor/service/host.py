"""The service's interface for sources, notifiers and the HTTP API."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from sqlalchemy.exc import SQLAlchemyError

from monitor.alerts.routes import Alerting
from monitor.cases import departures, opening
from monitor.cases.desk import ServiceDesk
from monitor.cases.requests import Requests
from monitor.config import Config
from monitor.engine.history import digest
from monitor.members import consent, erasure, intake, voice_notes
from monitor.members.export import export
from monitor.plugin_api.communities import Community
from monitor.plugin_api.consent_terms import PlatformTerms
from monitor.plugin_api.errors import InputError, describe
from monitor.plugin_api.health import Health
from monitor.plugin_api.languages import Language
from monitor.plugin_api.moderation import RequestStatus, Topic
from monitor.plugin_api.platforms import Message, Retention, Wishes
from monitor.plugin_api.problems import Problem, ProblemKind
from monitor.plugin_api.results import Level
from monitor.plugin_api.wording import Phrases
from monitor.plugin_api.wording.notice import consent_notice
from monitor.plugin_api.wording.requests import likely_answer, request_notice
from monitor.service.rota import ServiceRota
from monitor.store import plugin_state
from monitor.store.database import Store, Transaction, read_only
from monitor.team import permissions
from monitor.text import MAX_TEXT_CHARS

T = TypeVar("T")
STORING = "database (storing)"
# A small test write can succeed where messages fail, so it waits until no source is retrying.
TEST_WRITE_AFTER = timedelta(minutes=5)


class ServiceHost:
    """Implements `monitor.Host`."""

    def __init__(
        self,
        config: Config,
        store: Store,
        health: Health,
        alerting: Alerting,
        alerted: asyncio.Event,
    ) -> None:
        self.retention = Retention(config.retention.text_days, config.retention.reading_days)
        self.arrived = asyncio.Event()
        self.desk = ServiceDesk(config, store, alerting, alerted)
        self.rota = ServiceRota(config, store, health, alerting)
        self.sizes: dict[str, int] = {}
        self._alerting = alerting
        self._alerted = alerted
        self._config = config
        self._requests = Requests(alerting)
        self._store = store
        self._health = health
        self._write_failed_at: datetime | None = None

    def community(self, name: str) -> Community:
        return self._config.community(name)

    def consent_notice(self, community: str, language: Language, platform: PlatformTerms) -> str:
        return consent_notice(self.community(community), self.retention, language, platform)

    async def submit(self, messages: Sequence[Message]) -> int:
        accepted = await self._store_messages(intake.submit, messages)
        self._health.counts.update(accepted=accepted, dropped=len(messages) - accepted)
        return accepted

    async def amend(self, messages: Sequence[Message]) -> None:
        await self._store_messages(intake.amend, messages)

    async def _store_messages(self, query: Callable[..., T], messages: Sequence[Message]) -> T:
        if any(len(message.text) > MAX_TEXT_CHARS for message in messages):
            raise InputError(f"a text is over the limit of {MAX_TEXT_CHARS:,} characters")
        messages = [
            replace(m, recording=None)
            if m.recording and not self.community(m.community).voice
            else m
            for m in messages
        ]
        digested = await asyncio.to_thread(lambda: [(m, digest(m.text)) for m in messages])
        try:
            taken = await self._store.run(query, digested, timedelta(days=self.retention.text_days))
        except SQLAlchemyError as error:
            self._record_write(error)
            raise
        finally:
            self.arrived.set()
        self._record_write(None)
        return taken

    async def recheck_storing(self) -> None:
        """After a failure to store messages, try a test write, in case no more messages come."""
        if self._write_failed_at and self._store.clock() - self._write_failed_at > TEST_WRITE_AFTER:
            try:
                await self.remember("test write", self._store.clock().isoformat())
            except SQLAlchemyError as error:
                self._record_write(error)
            else:
                self._record_write(None)

    def _record_write(self, error: SQLAlchemyError | None) -> None:
        """Writes have a problem of their own, because a database on a full disk can be read."""
        self._write_failed_at = self._store.clock() if error else None
        problem = Problem(ProblemKind.DATABASE_UNWRITABLE, describe(error)) if error else None
        self._health.report(STORING, problem)

    async def kept_messages(self, community: str) -> list[str]:
        return await self._store.run(intake.kept_messages, community)

    async def consenting(self, community: str) -> list[str]:
        return await self._store.run(consent.consenting, community)

    def hook_address(self, source: str) -> str | None:
        return self._config.console(f"/hooks/{source}") if self._config.service.public_url else None

    async def opt_in(
        self,
        community: str,
        user: str,
        wishes: Wishes | None = None,
        terms: int | None = None,
        requested_at: datetime | None = None,
        agreed_at: datetime | None = None,
    ) -> bool:
        def record_consent(tx: Transaction) -> bool:
            days = self.retention.text_days
            if requested_at and consent.is_outdated(tx, community, user, requested_at, days):
                return False
            consent.opt_in(tx, community, user, wishes, terms, agreed_at)
            return True

        return await self._store.run(record_consent)

    async def is_outdated(self, community: str, user: str, requested_at: datetime) -> bool:
        days = self.retention.text_days
        return await self._store.run(consent.is_outdated, community, user, requested_at, days)

    async def agreed_terms(self, community: str, user: str) -> int | None:
        return await self._store.run(consent.agreed_terms, community, user)

    async def offer_terms(self, community: str, user: str) -> bool:
        return await self._store.run(consent.offer_terms, community, user)

    async def member_left(self, community: str, user: str) -> bool:
        erased = await self._store.run(departures.leave, community, user, self._alerting)
        self._alerted.set()
        await self._store.scrub()
        return erased

    async def request_moderator(
        self, community: str, user: str, name: str, topic: Topic, wishes: Wishes
    ) -> RequestStatus:
        status = await self._store.run(self._requests.make, community, user, name, topic, wishes)
        if status == "accepted":
            self._alerted.set()
            await self._store.run(self._requests.count, community, user)
        return status

    async def request_status(self, community: str, user: str) -> RequestStatus:
        return await self._store.run(self._requests.status, community, user)

    def request_notice(self, language: Language, place: str, topic: Topic) -> str:
        return request_notice(self.retention, language, place, topic)

    def likely_answer(self, community: str, language: Language) -> str:
        return likely_answer(self.community(community), language, datetime.now(UTC))

    async def wishes(self, community: str, user: str) -> Wishes | None:
        return await self._store.run(consent.wishes, community, user)

    async def export(self, community: str, user: str) -> dict[str, Any] | None:
        @read_only
        def own_copy(tx: Transaction) -> dict[str, Any] | None:
            found = export(tx, community, user)
            if found and "cases" in found and permissions.is_moderator(tx, community, user):
                # The note is there whether or not they have a case, so it does not reveal one.
                language = found["language"] or self.community(community).language
                del found["cases"], found["looked_at"]
                found.pop("care_note", None)
                found["withheld"] = Phrases()(language, "withheld")
            return found

        return await self._store.run(own_copy)

    async def report_message(
        self, community: str, message_id: str, link: str, level: Level, sender: str | None = None
    ) -> bool:
        taken = await self._store.run(
            opening.report, community, message_id, link, level, self._alerting, sender
        )
        self._alerted.set()
        return taken

    def count_members(self, community: str, count: int) -> None:
        self.sizes[community] = count

    async def has_consent(self, community: str, user: str) -> bool:
        return await self.wishes(community, user) is not None

    async def set_voice_consent(
        self, community: str, user: str, given: bool, agreed_at: datetime | None = None
    ) -> None:
        if not given:
            await self._store.run(voice_notes.withdraw_consent, community, user)
            await self._store.scrub()
        elif self.community(community).voice:
            await self._store.run(voice_notes.give_consent, community, user, agreed_at)

    async def has_voice_consent(self, community: str, user: str) -> bool:
        return await self._store.run(voice_notes.has_consent, community, user)

    async def erase_member(self, community: str, user: str) -> bool:
        found = await self._store.run(erasure.erase_member, community, user)
        self._alerted.set()
        await self._store.scrub()
        return found

    async def erase_message(self, community: str, message_id: str) -> bool:
        found = await self._store.run(erasure.erase_message, community, message_id)
        await self._store.scrub()
        return found

    async def recall(self, key: str) -> Any:
        return await self._store.run(plugin_state.recall, key)

    async def remember(self, key: str, value: Any) -> None:
        await self._store.run(plugin_state.remember, key, value)

    def report(self, subject: str, problem: Problem | str | None) -> None:
        if not (problem is None or isinstance(problem, Problem)):
            problem = Problem(ProblemKind.REPORTED, str(problem))
        self._health.report(subject, problem)
