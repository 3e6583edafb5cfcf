"""A made-up corpus for the toy detectors, whose first word is a message's score."""

import random
from datetime import timedelta

from tests.support.harness import START, write_csv


def write_corpus(folder, users=12, longest=9, seed=0):
    rng, messages, gold = random.Random(seed), [], []
    for number in range(users):
        label = ("none", "anxiety", "none", "depression")[number % 4]
        scores = (0.1, 0.3, 0.6, 0.95) if label == "none" else (0.1, 0.6, 0.8, 0.95, 0.99)
        gold.append((f"u{number}", label))
        for day in range(rng.randint(2, longest)):
            ending = rng.choice([label[0]] * 12 + ["a", "d", "!"])
            text = f"{rng.choice(scores)} <i>secret{number}</i> {day} {ending}"
            messages.append((f"u{number}", START + timedelta(days=day), text))
    write_csv(folder / "classes.csv", "user,label", gold)
    binary = write_csv(folder / "gold.csv", "user,label", [(u, int(c != "none")) for u, c in gold])
    return write_csv(folder / "messages.csv", "user,time,text", messages), binary
