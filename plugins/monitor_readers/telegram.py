"""Reads the JSON exports of Telegram Desktop."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from monitor import InputError, Reader, Row, Settings
from monitor.files.decoding import read_text
from monitor.files.table import Record
from monitor.files.times import read_time
from monitor_readers.parsing import head, parse_json
from monitor_readers.unsupported import refuse_unsupported
from monitor_telegram.words import SHARED_SENDERS, is_only_command, is_passed_on, own_words

GROUPS = ("private_group", "private_supergroup", "public_supergroup")
# An export's names for fields that need no other change, and the Bot API's.
_SAME_FIELDS = {
    "forwarded_from": "forward_origin",
    "via_bot": "via_bot",
    "rich_message": "rich_message",
}
# Other programs' exports have a list of `messages` too, so one of Telegram's own names is needed.
_CHAT = re.compile(r'"messages"\s*:\s*\[')
_CHAT_NAMES = re.compile(
    r'"(?:from_id|actor_id|date_unixtime)"\s*:|"type"\s*:\s*"(?:personal_chat|saved_messages|'
    r'bot_chat|(?:private|public)_(?:group|supergroup|channel))"'
)
_ONLY_MESSAGES = re.compile(r'\[\s*\{[^{}]*"date_unixtime"\s*:')  # the list, taken out of an export
_ACCOUNT = re.compile(r'"(?:chats|left_chats|personal_information|contacts)"\s*:\s*\{')
# Some versions write JSON that is not valid: `\x1f` in a text, or an id without its quotes.
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|\\)")
_BARE_ID = re.compile(r'(?<!\\)("document_id": )([^"\s][^\r\n]*?)(,?\r?)$', re.MULTILINE)


class ExportSettings(Settings):
    groups: tuple[str, ...] = ()  # the groups to read from an account export; all by default


def _repair_json(content: str) -> str:
    content = _ESCAPE.sub(lambda found: "\\u00" + found[1] if found[1] else found[0], content)
    return _BARE_ID.sub(r'\1""\3', content) if content.count("\n", 0, 1000) > 1 else content


def _plain_text(text: Any) -> str:
    parts = text if isinstance(text, list) else [text]
    return "".join(str((p.get("text") if isinstance(p, dict) else p) or "") for p in parts)


def _formatted(text: Any) -> dict[str, Any]:
    """Turn an export's list of strings and formatted parts into a text and its entities."""
    entities, offset = [], 0
    for part in text if isinstance(text, list) else ():
        length = len(_plain_text(part).encode("utf-16-le", "surrogatepass")) // 2
        if isinstance(part, dict):
            entities.append({"type": str(part.get("type")), "offset": offset, "length": length})
        offset += length
    return {"text": _plain_text(text), "entities": entities}


def _added_items(message: dict[str, Any]) -> list[str]:
    """Return the options or tasks that a notice says were added to a poll or a checklist."""
    if message.get("action") == "poll_append_answer":
        return [_plain_text(message.get("option"))]
    tasks = message.get("items", ()) if message.get("action") == "todo_append_tasks" else ()
    return [_plain_text(task.get("text")) for task in tasks]


def _as_bot_api(message: dict[str, Any], added_later: Counter[str]) -> dict[str, Any]:
    """Rewrite the parts of an exported message that hold words, as the live source gets them."""

    def first_items(container: dict[str, Any]) -> list[dict[str, str]]:
        texts = [_plain_text(item.get("text")) for item in container.get("answers", ())]
        # An export shows the list as it is now, with the later additions at its end.
        while texts and added_later[texts[-1]] > 0:
            added_later[texts.pop()] -= 1
        return [{"text": text} for text in texts]

    result = _formatted(message.get("text"))
    for exported, live in _SAME_FIELDS.items():
        if exported in message:
            result[live] = message[exported]
    if poll := message.get("poll"):
        question = _plain_text(poll.get("question"))
        result["poll"] = {"question": question, "options": first_items(poll)}
    if checklist := message.get("todo_list"):
        title = _plain_text(checklist.get("title"))
        result["checklist"] = {"title": title, "tasks": first_items(checklist)}
    if added := _added_items(message):
        result["checklist_tasks_added"] = {"tasks": [{"text": text} for text in added]}
    return result


class _Content(NamedTuple):
    text: str
    passed_on: bool


def _contents(messages: list[dict[str, Any]], path: Path) -> list[_Content]:
    """Return what the sender wrote in each of a chat's messages."""
    contents: list[_Content] = []
    added_later: Counter[str] = Counter()
    for message in reversed(messages):  # An addition comes after its list.
        try:
            live = _as_bot_api(message, added_later)
            contents.append(_Content(own_words(live), is_passed_on(live)))
            added_later.update(_added_items(message))
        except (AttributeError, TypeError, RecursionError):
            place = f"{path}, message {len(messages) - len(contents)}"
            raise InputError(f"{place}: not laid out as Telegram Desktop's exports are") from None
    return contents[::-1]


def _checked_list(value: Any, path: Path) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f"{path}: not laid out as Telegram Desktop's exports are")
    return value


def _time(message: dict[str, Any], key: str, path: Path, number: int) -> datetime | None:
    """Parse a time. The plain key holds the exporter's local time, so it is only a fallback."""
    value = str(message.get(f"{key}_unixtime") or message.get(key) or "")
    # In old files, this means "never edited".
    if key == "edited" and value.startswith(("0", "1970")):
        return None
    return read_time(Record(path, number, {"time": value}, "message"))


def _ids(message: dict[str, Any], chat: int) -> tuple[str | None, str | None]:
    """Return the message's id and the id that it replies to. Ids are unique only within a chat.

    Messages in a topic reply to the notice that opened the topic, which is skipped like all
    notices.
    """
    own = message.get("id")
    parent = None if "reply_to_peer_id" in message else message.get("reply_to_message_id")
    return f"{chat}:{own}" if own else None, f"{chat}:{parent}" if parent else None


class TelegramExport(Reader):
    """Telegram Desktop's JSON: one chat, or the groups of a whole account."""

    name = "telegram_export"
    settings_model = ExportSettings
    settings: ExportSettings
    last_resort = True

    def recognises(self, path: Path) -> bool:
        if (path / "messages.html").exists() or path.name == "messages.html":
            raise InputError("an export in HTML does not say who wrote what; export it as JSON")
        start = head(self._file(path))
        is_chat = _CHAT.search(start) and _CHAT_NAMES.search(start)
        if start.startswith("{") and (is_chat or _ACCOUNT.search(start)):
            return True
        if _ONLY_MESSAGES.match(start):
            return True
        refuse_unsupported(path)  # here, because this reader is the first of the built-in ones
        return False

    def read(self, path: Path) -> Iterator[Row]:
        path = self._file(path)
        for chat_number, chat in enumerate(
            self._chats(parse_json(_repair_json(read_text(path)), path), path)
        ):
            messages = _checked_list(chat.get("messages", []), path)
            pairs = zip(messages, _contents(messages, path), strict=True)
            for number, (message, content) in enumerate(pairs, 1):
                user = str(message.get("from_id") or message.get("actor_id") or "")
                person = re.fullmatch(r"(?:user)?(\d{1,20})", user)
                if message.get("type") in ("service", "unsupported") and not content.text:
                    self.skipped["notices, such as a member joining"] += 1
                elif content.passed_on:
                    self.skipped["forwarded or from an inline bot, so not the sender's words"] += 1
                elif not person or int(person[1]) in SHARED_SENDERS:
                    self.skipped["sent as a channel or a group"] += 1
                elif is_only_command(content.text):
                    self.skipped["commands for the bot, and reports about someone else"] += 1
                elif not content.text:
                    self.skipped["without text of the sender's own"] += 1
                else:
                    time, edited = (_time(message, key, path, number) for key in ("date", "edited"))
                    yield Row(user, time, content.text, *_ids(message, chat_number), edited)

    def _file(self, path: Path) -> Path:
        return path / "result.json" if path.is_dir() else path

    def _chats(self, export: Any, path: Path) -> Iterator[dict[str, Any]]:
        export = {"messages": export} if isinstance(export, list) else export
        if "messages" in export:
            yield export
            return
        for part in _checked_list([export.get("chats", {}), export.get("left_chats", {})], path):
            for chat in _checked_list(part.get("list", []), path):
                count = len(_checked_list(chat.get("messages", []), path))
                if chat.get("type") not in GROUPS:
                    self.skipped["in private chats and channels"] += count
                elif self.settings.groups and chat.get("name") not in self.settings.groups:
                    self.skipped["in other groups"] += count
                else:
                    yield chat
