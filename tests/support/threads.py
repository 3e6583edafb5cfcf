"""Made-up threads in eRisk's layout, and detectors that read them."""

from monitor import Assessment, Detector, Reading, hookimpl


def thread(user, number, *writings, day=None):
    """Each writing is an author and a text, and replies to the one before it."""
    date = f"2025-03-{day or number + 1:02}T10:00:00.000+00:00"
    (author, title), *comments = writings
    ids = [f"{user}-{number}-{n}" for n in range(len(writings))]
    return {
        "submissionId": ids[0],
        "author": author,
        "date": date,
        "title": title,
        "body": "",
        "number": number,
        "targetSubject": user,
        "comments": [
            {"commentId": ids[n + 1], "author": who, "date": date, "body": text, "parent": ids[n]}
            for n, (who, text) in enumerate(comments)
        ],
    }


def _others_worry(thread):
    return any("worried" in m.text for m in thread.messages if m.author != thread.user)


class Onlooker(Detector):
    """Scores a thread in which someone else is worried, and fails on one that says "boom"."""

    name = "onlooker"

    def version(self):
        return "1"

    def read(self, texts):
        return [Reading(0.0) for _ in texts]

    def read_threads(self, threads):
        assert not any("boom" in thread.whole_text for thread in threads)
        return [Reading(float(_others_worry(thread))) for thread in threads]


class Chronicler(Detector):
    """Scores a history whose last two threads both have someone worried."""

    name = "chronicler"

    @classmethod
    def follows(cls, settings):
        return 2

    def review(self, texts):
        return Assessment(0.0)

    def review_threads(self, histories):
        return [Assessment(float(sum(map(_others_worry, own)) == 2)) for own in histories]


@hookimpl
def register_detectors(register):
    register(Onlooker)
    register(Chronicler)
