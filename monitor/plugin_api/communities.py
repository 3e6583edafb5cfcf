"""A community's settings, and the crisis lines that its members are given."""

from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

from monitor.detection import Settings
from monitor.duty import Clock, Hours, Step
from monitor.results import CommunityKind, Level

Language = Literal["en", "es"]
LANGUAGES: dict[str, Language] = {"en": "en", "es": "es"}  # to look a code up

_LINES: dict[str, dict[Language, str]] = {
    "US": {
        "en": "United States: call or text 988, at any hour",
        "es": "Estados Unidos: llama al 988 y pulsa 2, a cualquier hora",
    },
    "GB": {
        "en": "United Kingdom: Samaritans, 116 123, free, at any hour",
        "es": "Reino Unido: Samaritans, 116 123, gratis, a cualquier hora",
    },
    "IE": {
        "en": "Ireland: Samaritans, 116 123, free, at any hour",
        "es": "Irlanda: Samaritans, 116 123, gratis, a cualquier hora",
    },
    "ES": {
        "en": "Spain: 024, free, at any hour",
        "es": "España: 024, gratis, a cualquier hora",
    },
    "MX": {
        "en": "Mexico: Línea de la Vida, 800 911 2000, free, at any hour",
        "es": "México: Línea de la Vida, 800 911 2000, gratis, a cualquier hora",
    },
    "AR": {
        "en": "Argentina: 0800-999-0091, free, at any hour",
        "es": "Argentina: 0800-999-0091, gratis, a cualquier hora",
    },
    # Its hours are not confirmed, so none are promised.
    "UG": {
        "en": "Uganda: Mental Health Uganda, 0800 21 21 21, free",
        "es": "Uganda: Mental Health Uganda, 0800 21 21 21, gratis",
    },
}
_ELSEWHERE: dict[Language, str] = {
    "en": "Other countries: findahelpline.com",
    "es": "Otros países: findahelpline.com",
}
_LOWER = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
COUNTRIES = tuple(_LINES)


def _country(code: str) -> str:
    code = "GB" if code.upper() == "UK" else code.upper()
    if code not in _LINES:
        raise ValueError(f"no crisis line is known for {code}; use {', '.join(_LINES)}")
    return code


Country = Annotated[str, AfterValidator(_country)]
Minutes = Annotated[float, Field(gt=0, le=525_600)]


class Community(Settings):
    """`[communities.NAME]`."""

    language: Annotated[Language, _LOWER] = "en"
    countries: tuple[Country, ...] = ()
    kind: Annotated[CommunityKind, _LOWER] = "general"
    threshold: float | None = Field(default=None, gt=0, le=1)
    weekly_cap: int = Field(default=5, ge=1)
    shadow_until: date | None = None

    least_age: int = Field(default=18, ge=13, le=99)
    privacy_policy: Annotated[str, Field(pattern=r"^https?://\S+$", max_length=300)] | None = None
    timezone: ZoneInfo = ZoneInfo("UTC")
    hours: Hours | None = None

    chain: tuple[Step, ...] = ()
    fallback: tuple[str, ...] = ()
    digest_at: Clock | None = None
    urgent_climb_minutes: Minutes = 5
    concern_climb_minutes: Minutes = 24 * 60
    urgent_idle_minutes: Minutes = 60
    concern_idle_minutes: Minutes = 72 * 60
    safety_net_minutes: Minutes = 15

    def climb(self, level: int) -> timedelta:
        """How long a case waits at each step of the chain."""
        urgent = level == Level.URGENT
        return timedelta(
            minutes=self.urgent_climb_minutes if urgent else self.concern_climb_minutes
        )

    def idle(self, level: int) -> timedelta:
        """How long a claim lasts without a sign of life."""
        urgent = level == Level.URGENT
        return timedelta(minutes=self.urgent_idle_minutes if urgent else self.concern_idle_minutes)

    @property
    def safety_net(self) -> timedelta:
        return timedelta(minutes=self.safety_net_minutes)

    def in_shadow(self, now: datetime) -> bool:
        return bool(self.shadow_until and now.astimezone(self.timezone).date() < self.shadow_until)

    def next_digest(self, earliest: datetime) -> datetime:
        """Without a digest, `earliest` itself."""
        if self.digest_at is None:
            return earliest
        today = earliest.astimezone(self.timezone).date()
        times = (
            datetime.combine(today + timedelta(n), self.digest_at, self.timezone) for n in (0, 1)
        )
        return next(time for time in times if time >= earliest).astimezone(UTC)


def crisis_lines(countries: tuple[str, ...], language: Language) -> list[str]:
    """The lines of these countries, or of all if none is named, and where to find others."""
    return [*(_LINES[code][language] for code in countries or _LINES), _ELSEWHERE[language]]
