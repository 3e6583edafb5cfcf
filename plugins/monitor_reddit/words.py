"""Decides what a member wrote in a post or comment, for the live source and for file readers."""

import re
from collections.abc import Mapping
from typing import Any

Thing = Mapping[str, Any]  # A post or a comment, as Reddit's JSON gives it.

# What Reddit puts in the place of an author, a title or a body.
_MARKER = re.compile(
    r"\\?\[ ?(?:deleted|removed|unavailable)(?: by (?:user|reddit|moderators?)\b.{0,200})? ?\\?\]",
    re.IGNORECASE,
)
# The values of `removed_by_category` for a deletion by the author or by Reddit's staff.
_TAKEN_DOWN = {
    *("deleted", "author", "anti_evil_ops", "community_ops"),
    *("content_takedown", "copyright_takedown"),
}
_FILTER_CATEGORIES = ("automod_filtered", "reddit")
_FILTER_NAMES = ("AutoModerator", "reddit", True)  # `banned_by` is true for the spam filter.

# `>!` starts a spoiler, and `>_<`, `>.<` and `>:(` are faces. A quotation may be a list's item.
_QUOTATION = re.compile(r" {0,3}(?:(?:[-*+]|\d{1,9}[.)]) +)*>(?!!|[_.]+<|:-?[(\[/])[> \t]*(.*)")
_HEADING_RULE_OR_FENCE = re.compile(r" {0,3}(?:#{1,6}(?:\s|$)|([-*_])(?: *\1){2,} *$|```|~~~)")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])\s")
_FENCE = re.compile(r" {0,3}(?:(`{3,})[^`]*|(~{3,}).*)")


def own_words(thing: Thing, *, escaped: bool = False) -> str | None:
    """Return the author's title, text, poll options and captions, without quotations.

    Return None if the author deleted it, or a person removed it. What a filter holds or removes is
    still read, because nobody has seen it, and filters often look for words about suicide.
    `escaped` says that `&`, `<` and `>` are written as HTML entities, as they are in dumps.
    """
    if is_gone(thing):
        return None

    def plain(text: str | None) -> str:
        if not text or is_marker(text):
            return ""
        if escaped:
            return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        return text

    if "body" in thing:
        return _unquoted(plain(thing["body"]))
    options = (thing.get("poll_data") or {}).get("options") or ()
    images = (thing.get("gallery_data") or {}).get("items") or ()
    lines = [
        "" if _has_borrowed_title(thing) else plain(thing["title"]),
        _unquoted(plain(thing.get("selftext"))),
        *(plain(option.get("text")) for option in options),
        *(plain(image.get("caption")) for image in images),
    ]
    return "\n".join(filter(None, lines)).strip()


def is_gone(thing: Thing) -> bool:
    """Return whether it must not be kept. A moderator's account still gets removed text."""
    category = thing.get("removed_by_category")
    if not thing.get("author") or is_marker(thing["author"]) or category in _TAKEN_DOWN:
        return True
    remover = thing.get("banned_by") or thing.get("removed_by")
    by_filter = remover in _FILTER_NAMES if remover else category in _FILTER_CATEGORIES
    if by_filter:
        # An account without the rights of a moderator still gets a held post's title.
        return is_marker(thing.get("body", thing.get("title")))
    removed = remover or category == "moderator" or thing.get("removed") or thing.get("spam")
    return bool(removed) or any(is_marker(thing.get(p)) for p in ("body", "selftext", "title"))


def is_marker(value: object) -> bool:
    """Return whether the value is what Reddit shows for something deleted or removed."""
    return isinstance(value, str) and bool(_MARKER.fullmatch(value.strip()))


def _has_borrowed_title(post: Thing) -> bool:
    """Return whether it is a crosspost that keeps the title of someone else's post."""
    return any(
        original.get("title") == post["title"] and original.get("author") != post["author"]
        for original in post.get("crosspost_parent_list") or ()
    )


def _unquoted(markdown: str) -> str:
    """Blank the lines that Reddit shows as a quotation, which runs to the end of its paragraph.

    A full Markdown parser is not used, since crafted text takes it quadratic time.
    """
    kept, fence, in_quoted_paragraph = [], "", False
    for line in re.split(r"\r\n|\r|\n", markdown):
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        elif quotation := _QUOTATION.match(line):
            in_quoted_paragraph, line = _is_paragraph(quotation[1]), ""
        elif in_quoted_paragraph and _is_paragraph(line) and not _LIST_ITEM.match(line):
            line = ""
        else:
            in_quoted_paragraph = False
            if opened := _FENCE.fullmatch(line):
                fence = opened[1] or opened[2]
        kept.append(line)
    return "\n".join(kept).strip()


def _is_paragraph(line: str) -> bool:
    return bool(line.strip()) and not _HEADING_RULE_OR_FENCE.match(line)
