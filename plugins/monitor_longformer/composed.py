"""Builds long training histories from short posts, because few labelled posts reach 512 tokens."""

import random
from collections.abc import Callable, Sequence

from monitor.learn.supervised import Part

LENGTHS = (512, 512, 1024, 1024, 2048, 4096)


def compose(
    post: str, filler: Sequence[str], size: Callable[[str], int], room: int, place: float
) -> tuple[str, slice]:
    """Insert a post among as much filler as fits in `room` tokens, at `place` (0 to 1).

    Returns the text, and the slice of its tokens that belongs to the post.
    """
    lines, room = [], room - size(post)
    for line in filler:
        if (room := room - size(line)) < 0:
            break
        lines.append(line)
    before = round(place * len(lines))
    start = 1 + sum(map(size, lines[:before]))
    return "\n".join([*lines[:before], post, *lines[before:]]), slice(start, start + size(post))


def histories(
    posts: Part, filler: Sequence[str], size: Callable[[str], int], longest: int, share: float
) -> tuple[Part, list[slice]]:
    """Compose `share` histories per post. Each contains one post and takes that post's label."""
    rng = random.Random(0)
    by_class: dict[int, list[str]] = {}
    for text, label in zip(posts.texts, posts.labels, strict=True):
        by_class.setdefault(label, []).append(text)
    composed, post_slices = Part([], [], []), []
    for number in range(round(share * len(posts.texts))):
        # Half get the mildest class. Otherwise the model would learn that long means severe.
        label = rng.choice(sorted(by_class)[1:]) if number % 2 else 0
        room = min(rng.choice(LENGTHS), longest)
        sampled = rng.choices(filler, k=room // 4)
        composed.names.append(f"composed {number + 1}")
        text, place = compose(rng.choice(by_class[label]), sampled, size, room, rng.random())
        composed.texts.append(text)
        post_slices.append(place)
        composed.labels.append(label)
    return composed, post_slices
