"""Turns decorative lettering into plain letters, and leaves other scripts as they are.

decancer knows which Latin letter a character imitates. Applied to everything, it would also turn
Russian or Greek into nonsense, so this module decides which words are decorated.
"""

import unicodedata
from functools import lru_cache

import decancer_py
import regex

_ENCLOSED_LETTER = regex.compile(
    r"[\u249c-\u24e9\U0001f110-\U0001f129\U0001f130-\U0001f169\U0001f170-\U0001f189]\ufe0f?"
    # Two regional indicators are a flag. One alone, or an odd number of them, are letters.
    r"|(?<!\p{RI})\p{RI}(?:\p{RI}\p{RI})*(?!\p{RI})"
)
# What NFKC has not merged into a letter: strike-through, underlining and stacked marks.
_DECORATIVE_MARKS = regex.compile(
    r"(?<=[\p{Latin}\s!-~])\p{M}+|[\u0300-\u036f\u0488\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff]+"
)
_SMALL_CAPITAL = regex.compile(
    r"[\u1d00-\u1d22\ua730\ua731\ua7af\u0262\u026a\u0274\u0280\u028f\u0299\u029c\u029f]"
)
# Text generators borrow letters that look Latin from these scripts.
_SCRIPTS = [
    regex.compile(rf"\p{{{name}}}")
    for name in ("Latin", "Greek", "Cyrillic", "Armenian", "Cherokee", "Canadian_Aboriginal")
]
_LETTER = regex.compile(r"\p{L}")
_WORD = regex.compile(r"[\p{L}\p{M}\p{Sc}∂]+")
_CURRENCY_SIGNS = regex.compile(r"[\p{Sc}--$]\p{L}*[\p{Sc}--$]", regex.V1)
_EVERY_LETTER_ACCENTED = regex.compile(r"(?:\P{L}*+[\p{Latin}--\p{ASCII}]){6,}+\P{L}*", regex.V1)
_LEAST_FOREIGN_LETTERS = 3  # a shorter word in another script may be decoration too

# Upside-down text also runs backwards, which no table of look-alike letters can undo.
_TURNED_LETTERS = frozenset("ɐǝɟƃɥᴉʞɯɹʇʌʍʎ")
_UPRIGHT = str.maketrans("ɐqɔpǝɟƃɥᴉıɾʞɯudbɹʇnʌʍʎ", "abcdefghiijkmnpqrtuvwy")  # noqa: RUF001

_SYMBOLS = r"[\p{So}\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f•·]"
_SYMBOLS_BETWEEN_WORDS = regex.compile(rf"(?<=\w)(?: *+{_SYMBOLS})++ *+(?=\w)")


def plain_lettering(text: str) -> str:
    """The text in NFKC form, without decorative letters, marks, or emoji between words."""
    if text.isascii():
        return text
    text = _ENCLOSED_LETTER.sub(lambda match: _latin(match[0].rstrip("\ufe0f")), text)
    text = _SYMBOLS_BETWEEN_WORDS.sub(" ", unicodedata.normalize("NFKC", text))
    return "\n".join(map(_plain_line, text.splitlines()))


def _plain_line(line: str) -> str:
    if len(_TURNED_LETTERS.intersection(line)) > 2:
        return line[::-1].translate(_UPRIGHT)
    line, marks = _DECORATIVE_MARKS.subn("", line)
    words = [word for word in _WORD.findall(line) if not word.isascii()]
    if any(map(_is_foreign, words)):
        decorated = set(filter(_SMALL_CAPITAL.search, words))
    elif marks > 2 or _EVERY_LETTER_ACCENTED.fullmatch(line) or any(map(_is_decorated, words)):
        # Some letters of a decorated line look ordinary alone, such as an accented one.
        decorated = set(words)
    else:
        return line
    return _WORD.sub(lambda match: _latin(match[0]) if match[0] in decorated else match[0], line)


def _is_decorated(word: str) -> bool:
    mixes_scripts = sum(1 for script in _SCRIPTS if script.search(word)) > 1
    return mixes_scripts or bool(_SMALL_CAPITAL.search(word) or _CURRENCY_SIGNS.search(word))


def _is_foreign(word: str) -> bool:
    """Whether the word is real writing in a script other than Latin."""
    letters = len(_LETTER.findall(word))
    by_script = [len(script.findall(word)) for script in _SCRIPTS]
    return sum(by_script) < letters or max(by_script[1:]) == letters >= _LEAST_FOREIGN_LETTERS


def _latin(letters: str) -> str:
    return "".join(map(_latin_letter, letters))


@lru_cache(maxsize=4096)
def _latin_letter(letter: str) -> str:
    if letter == "∂":
        return "d"  # decancer takes it for an "a", but generators use it for a "d"
    return letter if letter.isascii() else str(decancer_py.parse(letter))
