"""Writes a small, made-up corpus for docs/tutorial.md: FOLDER/train and FOLDER/dev.

Its sentences are model-written, and the two parts share none. It shows how the commands work, and
says nothing about how well a system would do on real people's messages.
"""

import argparse
import csv
import random
from datetime import date, timedelta
from pathlib import Path

ORDINARY = """\
anyone up for a walk on saturday?
the bus was late again, typical
i finally fixed the kitchen tap
my sister is visiting next week
that last episode was so good
made far too much rice, come and eat some
new shoes arrived and they fit
does anyone know a decent dentist?
long day at work but the weekend is close
the tomatoes on my balcony are turning red
we lost three nil and it rained the whole time
i started a book about old maps
this heat is killing me lol
thanks for the lift yesterday
stayed up late finishing a puzzle
our cat has learned to open the fridge
the meeting could have been an email
booked the train for the holidays
bit annoyed that the shop closed early
my neighbour seemed sad so i took her some soup
trying a new bread recipe tonight
great game everyone, same time next week?
i was tired this morning but coffee helped
the library has my book at last
""".splitlines()
SIGNS = """\
i have felt empty for weeks now
everything seems hopeless lately
i don't enjoy any of my hobbies anymore
nothing interests me, not even music
i lie awake every night and can't switch off
i sleep all day and still wake up exhausted
i feel useless and i keep letting people down
i hate myself for being like this
i have no energy left, even for a shower
food tastes of nothing and i keep skipping meals
i can't concentrate on a single page these days
i cry most evenings and i don't know why
""".splitlines()
# The chance that a message shows a sign, by label. Anyone can have a bad day.
SIGN_CHANCE = {0: 0.05, 1: 0.5}


def write_part(folder: Path, half: int, users: int, length: int) -> None:
    chance = random.Random(half)
    messages, gold = [("user", "time", "text")], [("user", "label")]
    for number in range(users):
        user, label = f"{folder.name}{number}", number % 2
        gold.append((user, label))
        for day in range(length):
            sentences = SIGNS if chance.random() < SIGN_CHANCE[label] else ORDINARY
            time = date(2026, 3, 1) + timedelta(days=3 * day)
            messages.append((user, time, chance.choice(sentences[half::2])))
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in (("messages.csv", messages), ("gold.csv", gold)):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--users", type=int, default=20, help="in dev; train has twice as many")
    parser.add_argument("--messages", type=int, default=6, help="for each user")
    given = parser.parse_args()
    write_part(given.folder / "train", 0, 2 * given.users, given.messages)
    write_part(given.folder / "dev", 1, given.users, given.messages)
