from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, PositiveInt, StringConstraints, field_validator

from monitor import Settings
from monitor.files.cells import class_key
from monitor.files.classes import MAX_CLASS_CHARS, MAX_CLASSES

MIN_CHARS = 100  # A text of this size is not split any further.
# The fields of a request that the detector fills in, or that would change the form of the answer.
_RESERVED = {"model", "messages", "response_format", "stream", "n", "tools"}
_ClassName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_CLASS_CHARS)
]


class LanguageModelSettings(Settings):
    """The table `[plugins.llm]`. It is copied into run.json, so it must hold no secret."""

    # There is no default endpoint or key, so that neither text nor key goes anywhere unasked.
    base_url: str | None = None
    model: str | None = None
    api_key_variable: str | None = None

    prompt: Path | None = None
    examples: Path | None = None
    # A number means that many of the latest messages.
    input: Literal["message", "history"] | PositiveInt = "message"
    classes: tuple[_ClassName, ...] = Field(default=(), max_length=MAX_CLASSES)  # mildest first
    rationale: bool = True
    thread_context: bool = True  # send other people's comments too, if the corpus has threads
    urgent_threshold: float | None = Field(default=None, gt=0, le=1)
    max_chars: int = Field(default=20_000, ge=MIN_CHARS)

    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    temperature: Annotated[float, Field(ge=0, le=2)] | Literal["default"] = 0.0
    max_tokens: PositiveInt = 1000
    parameters: dict[str, JsonValue] = Field(default_factory=dict)

    concurrency: int = Field(default=4, ge=1, le=256)
    retries: int = Field(default=4, ge=0, le=20)
    timeout_seconds: float = Field(default=300, gt=0, le=86400)
    if_unusable: Literal["fail", "abstain"] = "fail"

    @field_validator("base_url")
    @classmethod
    def _plain_url(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = urlsplit(value := value.strip())
        if "@" in url.netloc or url.query or url.fragment:
            raise ValueError("it must have no password or query; give a key with api_key_variable")
        if url.scheme not in ("http", "https") or not url.hostname:
            raise ValueError("write it like http://127.0.0.1:8000/v1")
        return value.rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key_variable")
    @classmethod
    def _variable_name(cls, value: str | None) -> str | None:
        if value is None:
            return None
        if not (value.isidentifier() and value.isupper()):
            raise ValueError("give the name of a variable, such as OPENAI_API_KEY, and not the key")
        if value.startswith("MONITOR_"):
            raise ValueError("detectors cannot read MONITOR_ variables; use another name")
        return value

    @field_validator("classes")
    @classmethod
    def _distinct_classes(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        if len(value) == 1 or len(set(map(class_key, value))) < len(value):
            raise ValueError("name two or more different classes, the mildest first")
        return value

    @field_validator("parameters")
    @classmethod
    def _no_reserved_field(cls, value: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if reserved := _RESERVED & value.keys():
            raise ValueError(f"{min(reserved)} cannot be set here")
        return value
