"""All that a plugin author imports. What needs PyTorch is in `monitor.learn`."""

from monitor.communities import Community, Language, crisis_lines
from monitor.detection import Detector, Policy, Settings, Training
from monitor.errors import DeliveryError, InputError, RetryLaterError
from monitor.files.plain import read_gold, read_histories, read_labelled, read_posts
from monitor.files.readers import Reader, Row
from monitor.hookspecs import hookimpl
from monitor.platforms import Alert, Host, Message, Notifier, Retention, Source
from monitor.results import Assessment, Decision, Entry, Level, Reading, Window
from monitor.text import normalise

__version__ = "0.1.0"

__all__ = [
    "Alert",
    "Assessment",
    "Community",
    "Decision",
    "DeliveryError",
    "Detector",
    "Entry",
    "Host",
    "InputError",
    "Language",
    "Level",
    "Message",
    "Notifier",
    "Policy",
    "Reader",
    "Reading",
    "Retention",
    "RetryLaterError",
    "Row",
    "Settings",
    "Source",
    "Training",
    "Window",
    "crisis_lines",
    "hookimpl",
    "normalise",
    "read_gold",
    "read_histories",
    "read_labelled",
    "read_posts",
]
