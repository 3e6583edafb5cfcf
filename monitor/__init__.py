"""The plugin API. The parts that need PyTorch are in `monitor.learn`."""

from monitor.files.gold import read_gold
from monitor.files.labelled import read_labelled
from monitor.files.plain import read_histories, read_posts
from monitor.files.training import Training
from monitor.plugin_api.catalogs import languages
from monitor.plugin_api.communities import Community
from monitor.plugin_api.consent_terms import FIRST_TERMS, MUTE_DAYS, TERMS, PlatformTerms
from monitor.plugin_api.crisis_lines import COUNTRIES, country_name, crisis_lines
from monitor.plugin_api.detection import Detector, Policy, Settings
from monitor.plugin_api.duty import Availability, CaseSummary, Rota, TeamStatus
from monitor.plugin_api.errors import DeliveryError, InputError, RetryLaterError, UnreachableError
from monitor.plugin_api.hookspecs import hookimpl
from monitor.plugin_api.languages import LANGUAGES, Language, choose_language, language_name
from monitor.plugin_api.moderation import (
    Action,
    Advice,
    Alert,
    CaseError,
    Desk,
    LastContact,
    Moderator,
    MuteAction,
    RequestStatus,
    Topic,
)
from monitor.plugin_api.platforms import Host, Message, Notifier, Retention, Setup, Source, Wishes
from monitor.plugin_api.problems import Problem, ProblemKind, Severity
from monitor.plugin_api.rate_limit import Allowance
from monitor.plugin_api.readers import Reader, Row
from monitor.plugin_api.results import (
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
from monitor.plugin_api.run_context import RunContext
from monitor.plugin_api.threads import Thread, ThreadMessage
from monitor.plugin_api.voice import MAX_VOICE_SECONDS, Recording, Skipped, Transcriber
from monitor.plugin_api.wording import Phrases
from monitor.text import normalise

__version__ = "0.7.0"

__all__ = [
    "COUNTRIES",
    "FIRST_TERMS",
    "INDICATORS",
    "LANGUAGES",
    "MAX_VOICE_SECONDS",
    "MUTE_DAYS",
    "TERMS",
    "Abstention",
    "Action",
    "Advice",
    "Alert",
    "Allowance",
    "Assessment",
    "Availability",
    "CaseError",
    "CaseSummary",
    "Community",
    "Decision",
    "DeliveryError",
    "Desk",
    "Detector",
    "Entry",
    "Host",
    "InputError",
    "Language",
    "LastContact",
    "Level",
    "Message",
    "Moderator",
    "MuteAction",
    "Notifier",
    "Phrases",
    "PlatformTerms",
    "Policy",
    "Problem",
    "ProblemKind",
    "Reader",
    "Reading",
    "Recording",
    "Reply",
    "RequestStatus",
    "Retention",
    "RetryLaterError",
    "Rota",
    "Row",
    "RunContext",
    "Settings",
    "Setup",
    "Severity",
    "Skipped",
    "Source",
    "Span",
    "TeamStatus",
    "Thread",
    "ThreadMessage",
    "Topic",
    "Training",
    "Transcriber",
    "UnreachableError",
    "Window",
    "Wishes",
    "choose_language",
    "country_name",
    "crisis_lines",
    "hookimpl",
    "language_name",
    "languages",
    "normalise",
    "read_gold",
    "read_histories",
    "read_labelled",
    "read_posts",
]
