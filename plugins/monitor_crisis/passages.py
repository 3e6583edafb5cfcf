"""Turns a message, or an answer with its question, into the passages that the classifier reads."""

import regex

from monitor.text import normalise, pieces

# Stands between a question and its answer. `cleaned` removes it from what members write.
ANSWER_MARK = "→"
MIN_CLAUSE_WORDS = 3  # a shorter one, as in "kill me, the bus is late", needs what follows
# The end of a long piece is also read alone, because the talk before a statement dilutes it.
LONG_PIECE_WORDS, ENDING_WORDS = 21, 12

_EMOTICON = regex.compile(r"(?<!\d)[:;=]['^-]?(?:[()\[\]/\\|*]+|[dpos3x]\b)|</?3+|<url>|<user>")
_SYMBOLS = regex.compile(r"[^\p{L}\p{M}\p{N}\n.,!?'\"*/-]+|\ufe0f|(?<!\w)[*/-]+|[*/-]+(?!\w)")
_SENTENCE_MARKS = regex.compile(r" ?[.!?\n][ ,.!?\n]*")
_COMMAS = regex.compile(r" ?,[ ,]*")
_SENTENCE_END = regex.compile(r"[.?](?= )")
_CLAUSE_END = regex.compile(r",(?= )| (?=(?:anyways?|btw|by the way|en fin|por cierto|bueno) )")
# These may stand for letters, or may be what they seem, so such a text is read both ways.
_POSSIBLE_LETTER = regex.compile(
    r"(?<=[a-z])[!|¡57€]+(?=[a-z])|\b[015](?=[a-z]{3})|\$(?=[a-z]{3})|(?<=[a-z]{2})[034]\b"
)
_LETTERS = str.maketrans("!|¡57€01$34", "iiisteoisea")


def cleaned(text: str) -> str:
    """The normalised words with simple punctuation. No emoji remains to become a signal."""
    words = _SYMBOLS.sub(" ", _EMOTICON.sub(" ", normalise(text)))
    words = _COMMAS.sub(", ", " ".join(filter(None, words.split(" "))))
    return _SENTENCE_MARKS.sub(lambda mark: "? " if "?" in mark[0] else ". ", words).strip(" .,")


def whole_pieces(text: str) -> list[str]:
    """The cleaned text in pieces that are short enough for the classifier."""
    return [piece.rstrip(".,") for piece in pieces(cleaned(text)) if piece]


def passages(text: str) -> list[str]:
    """Each piece, each beginning of one that ends with a sentence or clause, and its ending.

    A message scores what its highest passage does. A statement is therefore also read without
    what comes after it, so that a change of subject does not hide it.
    """
    decoded = _POSSIBLE_LETTER.sub(lambda signs: signs[0].translate(_LETTERS), text.casefold())
    found = whole_pieces(text) + (whole_pieces(decoded) if decoded != text.casefold() else [])
    return list(dict.fromkeys(part for piece in found for part in (*_parts(piece), piece)))


def _parts(piece: str) -> list[str]:
    parts = [piece[: end.end()].rstrip(".") for end in _SENTENCE_END.finditer(piece)]
    clauses = (piece[: end.start()].rstrip(".,") for end in _CLAUSE_END.finditer(piece))
    parts += [clause for clause in clauses if len(clause.split()) >= MIN_CLAUSE_WORDS]
    words = piece.split()
    return [*parts, " ".join(words[-ENDING_WORDS:])] if len(words) >= LONG_PIECE_WORDS else parts


def reply_passages(question: str, answer: str) -> list[str]:
    """Each piece of the question, followed by the answer. An answer without words gives none."""
    answers = whole_pieces(answer)[:1]
    return [f"{asked} {ANSWER_MARK} {said}" for asked in whole_pieces(question) for said in answers]
