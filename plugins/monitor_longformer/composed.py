"""Long histories made from short posts, since few labelled posts fill even 512 tokens."""

import random
from collections.abc import Callable, Sequence

from monitor.learn.supervised import Part

LENGTHS = (512, 512, 1024, 1024, 2048, 4096)


def compose(
    post: str, filler: Sequence[str], size: Callable[[str], int], room: int, place: float
) -> tuple[str, slice]:
    """Put a post among as much of the filler as fits, `place` (0 to 1) of the way through.

    Also gives the post's tokens.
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
    """Each holds one post, whose label it takes."""
    rng = random.Random(0)
    by_class: dict[int, list[str]] = {}
    for text, label in zip(posts.texts, posts.labels, strict=True):
        by_class.setdefault(label, []).append(text)
    made, places = Part([], [], []), []
    for number in range(round(share * len(posts.texts))):
        # Every other one is of the mildest class, or length alone would look grave.
        label = rng.choice(sorted(by_class)[1:]) if number % 2 else 0
        room = min(rng.choice(LENGTHS), longest)
        some = rng.choices(filler, k=room // 4)
        made.names.append(f"composed {number + 1}")
        text, place = compose(rng.choice(by_class[label]), some, size, room, rng.random())
        made.texts.append(text)
        places.append(place)
        made.labels.append(label)
    return made, places
