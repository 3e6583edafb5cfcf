"""All that a plugin author imports. What needs PyTorch is in `monitor.learn`."""

from monitor.communities import COUNTRIES, LANGUAGES, Community, Language, crisis_lines
from monitor.detection import Detector, Policy, Settings, Training
from monitor.errors import DeliveryError, InputError, RetryLaterError, UnreachableError
from monitor.files.gold import read_gold
from monitor.files.labelled import read_labelled
from monitor.files.plain import read_histories, read_posts
from monitor.files.readers import Reader, Row
from monitor.hookspecs import hookimpl
from monitor.moderation import Action, Advice, Alert, CaseError, Desk, Moderator
from monitor.pacing import Allowance
from monitor.platforms import Host, Message, Notifier, Retention, Setup, Source, Wishes
from monitor.results import (
    INDICATORS,
    Abstention,
    Assessment,
    Decision,
    Entry,
    Level,
    Reading,
    Reply,
    Span,
    Window,
)
from monitor.text import normalise
from monitor.wording import Phrases

__version__ = "0.4.0"

__all__ = [
    "COUNTRIES",
    "INDICATORS",
    "LANGUAGES",
    "Abstention",
    "Action",
    "Advice",
    "Alert",
    "Allowance",
    "Assessment",
    "CaseError",
    "Community",
    "Decision",
    "DeliveryError",
    "Desk",
    "Detector",
    "Entry",
    "Host",
    "InputError",
    "Language",
    "Level",
    "Message",
    "Moderator",
    "Notifier",
    "Phrases",
    "Policy",
    "Reader",
    "Reading",
    "Reply",
    "Retention",
    "RetryLaterError",
    "Row",
    "Settings",
    "Setup",
    "Source",
    "Span",
    "Training",
    "UnreachableError",
    "Window",
    "Wishes",
    "crisis_lines",
    "hookimpl",
    "normalise",
    "read_gold",
    "read_histories",
    "read_labelled",
    "read_posts",
]
