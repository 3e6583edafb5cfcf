"""Keeps the encodings of recently reviewed text.

A member's next review has the same messages as the last one and one more, and every reviewer
reads the same messages. With this cache, the frozen layers see each piece once.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from monitor.learn.encoder import Encoder, Piece

MAX_TOKENS = 30_000  # 23 MB with the default backbone

# By the number of top layers and a hash of the text. The text itself is not kept.
_Cache = OrderedDict[tuple[int, bytes], list[Piece]]
_caches: WeakKeyDictionary[Encoder, _Cache] = WeakKeyDictionary()


def encode_recent(encoder: Encoder, pieces: Sequence[str], top: int) -> dict[str, list[Piece]]:
    """As `Encoder.encode_pieces`, in int8 if allowed, and with only `inner` and `pooled` filled."""
    cache = _caches.setdefault(encoder, OrderedDict())
    keys = {piece: (top, hashlib.sha256(piece.encode()).digest()) for piece in pieces}
    missing = sorted(piece for piece, key in keys.items() if key not in cache)
    for piece, parts in encoder.encode_pieces(missing, top, skim=True).items():
        cache[keys[piece]] = [replace(part, text="", tokens=None, spans=()) for part in parts]
    for key in keys.values():
        cache.move_to_end(key)
    found = {piece: cache[key] for piece, key in keys.items()}
    size = sum(len(part.inner) for parts in cache.values() for part in parts)
    while size > MAX_TOKENS:
        size -= sum(len(part.inner) for part in cache.popitem(last=False)[1])
    return found
