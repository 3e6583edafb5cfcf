"""How a case looks in a moderators' chat: its text and its buttons."""

from collections.abc import Sequence
from html import escape

from telegram import InlineKeyboardButton as Button
from telegram import InlineKeyboardMarkup as Keyboard

from monitor import Alert, Language, Level, Moderator
from monitor_telegram.wording import say

PREFIX = "case"
MOST_NAME_CHARS = 160
MOST_COLLEAGUES = 30
MOST_DIGEST_SIGNS_CHARS = 140
VERDICTS = ("reached_out", "no_action", "false_alarm")


def button(label: str, case: int, action: str) -> Button:
    return Button(label, callback_data=f"{PREFIX}:{case}:{action}")


def state(alert: Alert, language: Language) -> str:
    """One plain line."""
    verdict = say(language, f"verdict.{alert.verdict}") if alert.verdict else ""
    phrase = "asked" if alert.status == "claimed" and alert.waiting else alert.status
    return say(language, f"state.{phrase}", holder=alert.holder or "API", verdict=verdict)


def is_blank(alert: Alert) -> bool:
    return alert.status in ("resolved", "erased")


def plain(alert: Alert, language: Language) -> str:
    """Names no member."""
    heading = (
        say(language, "heading.none", case=alert.case)
        if is_blank(alert)
        else say.heading(language, alert)
    )
    return f"{heading}\n{state(alert, language)}"


def html(alert: Alert, language: Language, on_telegram: bool) -> str:
    if is_blank(alert):
        return escape(plain(alert, language))
    who = escape(alert.name[:MOST_NAME_CHARS]) or say(language, "alert_unknown")
    if on_telegram and alert.user:
        who = f'<a href="tg://user?id={escape(alert.user)}">{who}</a>'
    when = f"{alert.time:%Y-%m-%d %H:%M} UTC"
    lines = [
        f"<b>{say.heading(language, alert)}</b>",
        say(language, "alert_who", who=who, community=escape(alert.community[:MOST_NAME_CHARS])),
        say.find(language, f"reason.{alert.reason}", ""),
        say(language, "alert_signs", signs=escape(say.signs(language, alert.indicators))),
        say(language, "alert_count", count=alert.count) if alert.count > 1 else "",
        _context(alert, language),
        f'<a href="{escape(alert.link)}">{say(language, "alert_link")}</a> ({when})'
        if alert.link
        else say(language, "alert_no_link", when=when),
        f'<a href="{escape(alert.console)}">{say(language, "alert_console")}</a>'
        if alert.console
        else "",
        say(language, "advice_urgent" if alert.level is Level.URGENT else "advice_concern")
        if alert.status == "open"
        else "",
        f"<i>{escape(state(alert, language))}</i>",
    ]
    return "\n".join(filter(None, lines))


def _context(alert: Alert, language: Language) -> str:
    """How the message was read, with a link to each part if there are several."""
    links = [
        f'<a href="{escape(link)}">{number}</a>'
        for number, link in enumerate(alert.parts, 1)
        if link and len(alert.parts) > 1
    ]
    listed = say(language, "alert_parts", links=", ".join(links)) if links else ""
    return f"{escape(say.context(language, alert))} {listed}".strip()


def keyboard(alert: Alert, language: Language) -> Keyboard | None:
    def row(*actions: str) -> list[Button]:
        names = (f"verdict.{a}" if a in VERDICTS else f"button.{a}" for a in actions)
        return [
            button(say(language, n), alert.case, a) for n, a in zip(names, actions, strict=True)
        ]

    verdicts = [row("reached_out"), row("no_action", "false_alarm")]
    rows = {
        "open": [row("claim", "advice"), *verdicts],
        "claimed": [
            row("claim" if alert.waiting else "renew", "advice"),
            *verdicts,
            row("colleagues", "release"),
        ],
        "resolved": [row("reopen"), row("in_1", "in_7")],
        "follow_up": [row("done", "advice"), row("in_1", "in_7")],
    }.get(alert.status)
    return Keyboard(rows) if rows else None


def reminder(alert: Alert, language: Language) -> tuple[str, Keyboard]:
    """A reply to the alert. It names no one, so it never needs changing."""
    text = f"{say.heading(language, alert)}\n{say(language, f'reason.{alert.reason}')}"
    return text, Keyboard.from_button(button(say(language, "button.claim"), alert.case, "answer"))


def digest(alerts: Sequence[Alert], language: Language) -> tuple[str, Keyboard]:
    """It names no one either. Each case's button fetches its alert."""
    lines = [
        say(language, "heading.digest", count=len(alerts)),
        alerts[0].community[:MOST_NAME_CHARS],
    ]
    buttons = []
    for alert in alerts:
        label = say(language, "heading.none", case=alert.case)
        lines.append(f"{label}: {say.signs(language, alert.indicators)[:MOST_DIGEST_SIGNS_CHARS]}")
        buttons.append(button(label, alert.case, "show"))
    return "\n".join(lines), Keyboard([buttons[n : n + 3] for n in range(0, len(buttons), 3)])


def colleagues(case: int, others: Sequence[Moderator], language: Language) -> Keyboard:
    choices = [button(other.name, case, f"to_{other.id}") for other in others[:MOST_COLLEAGUES]]
    return Keyboard.from_column([*choices, button(say(language, "button.back"), case, "back")])
