"""The shipped `longformer` and `pgnlc`, on model-written text."""

import pytest

from monitor import Abstention, InputError
from monitor.files.classes import classes_of
from monitor.files.labelled import read_samples
from monitor.learn.backbones import Backbones
from monitor_longformer.detector import Longformer
from monitor_pgnlc.detector import Pgnlc
from tests.support.browsing import tab
from tests.support.harness import START, live, write_csv

LOW = [
    "I feel so worthless and guilty, and I hate myself for letting everyone down.",
    "I cry every night, and I have been depressed and hopeless for months.",
    "I can't sleep, I can't get out of bed, and I feel empty all the time.",
    "Nothing makes me happy any more and I feel completely alone.",
]
CALM = [
    "My sister and her husband are coming over on Saturday, so we will need more chairs.",
    "Thanks for the recipe, the kids asked for it again and my mum wants a copy.",
    "The landlord said that he will send someone about the heating next week.",
]
SPANISH = [
    "Llevo meses sin ganas de nada y me siento vacía.",
    "No valgo para nada y lloro cada noche.",
]


@pytest.fixture(scope="module")
def backbones():
    return Backbones(int8=True)


@pytest.fixture(scope="module", params=[Longformer, Pgnlc])
def reviewer(request, backbones):
    detector = request.param(request.param.settings_model())
    detector.load(backbones)
    return detector


def test_a_low_history_scores_above_a_calm_one(reviewer):
    assert reviewer.review(CALM).score < 0.5 < reviewer.review(LOW).score


COMPLAINTS = {
    "en": ["So tired, my boss had me on double shifts all week.", "This toothache is awful."],
    "es": ["Qué cansancio, mi jefe me puso doble turno.", "Me duele horrible la muela."],
}


def test_signs_score_above_complaints_in_both_languages(reviewer):
    for language, signs in (("en", LOW[:2]), ("es", SPANISH)):
        assert reviewer.review(COMPLAINTS[language]).score < 0.5 < reviewer.review(signs).score


def test_the_next_review_encodes_only_its_new_message(reviewer, backbones):
    tokens, encoder = [], backbones.get()
    new = f"And now even {reviewer.name} makes no difference to me."
    before = reviewer.review(LOW)
    hook = encoder.model.embeddings.register_forward_hook(lambda *a: tokens.append(a[2].shape[1]))
    with hook:
        assert reviewer.review(LOW) == before
        reviewer.review([*LOW, new])
    assert tokens == [len(encoder.tokenizer(new.lower())["input_ids"])]


def test_it_abstains_where_it_has_not_been_measured_to_help(reviewer):
    assert reviewer.review(["Ich bin seit Wochen nur noch müde und traurig."]) == Abstention(
        "language"
    )
    assert reviewer.read(["Je suis toujours triste et fatigué", "i feel so low", "ok"])[0] is None
    assert None not in reviewer.read(["i feel so low", "cant sleep again", "ok"])


def test_a_reading_does_not_depend_on_its_batch(reviewer):
    (alone,) = reviewer.read([LOW[0]])
    *_, batched = reviewer.read(["", "😭" * 50, " ".join(CALM * 4), CALM[0], LOW[0]])
    assert batched.score == pytest.approx(alone.score, abs=1e-3)


def test_the_longformer_finds_the_evidence_past_512_tokens(backbones):
    detector = Longformer(Longformer.settings_model())
    detector.load(backbones)
    early, late, none = (
        detector.review(texts) for texts in (LOW + CALM * 11, CALM * 11 + LOW, CALM * 11)
    )
    assert none.label == "minimum" not in (early.label, late.label)
    assert list(late.classes) == ["minimum", "mild", "moderate", "severe"]
    assert sum(late.classes.values()) == pytest.approx(1)


async def test_both_reviews_show_on_the_case_and_so_does_an_abstention(tmp_path):
    engine = {"detectors": ["crisis", "phq9", "longformer", "pgnlc"]}
    async with live(tmp_path, engine=engine) as service:
        for day, text in enumerate(LOW, 1):
            await service.say(text, time=START.replace(day=day).isoformat())
        german = ["Ich fühle mich seit Monaten leer und wertlos.", "Ich will nicht mehr leben."]
        await service.say(*german, user="lena")
        await service.verdict(1)
        english, other = [(await service.call("GET", f"cases/{n}"))["reviews"] for n in (1, 2)]
        assert min(english["pgnlc"]["score"], english["longformer"]["score"]) > 0.5
        assert other["longformer"] == {"reason": "language"}
        async with tab(service, await service.moderator("mia")) as browser:
            words = (await browser.get("/cases/1")).words
            assert "severe" in words and "This raised the risk by 0." in words
            assert words.count("The nine indicators") == 1 and "history as a whole" in words
            assert (
                "not been measured to help in this language"
                in (await browser.get("/cases/2")).words
            )


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["1.0", "no", "TRUE", "0"], ["0", "1"]),
        (["10", "2", "3"], ["2", "3", "10"]),
        (["severe", "Mild", "mild", "mild", "mild. ", "Minimum"], ["Minimum", "mild", "severe"]),
        (["moderate", "severe", "not depression"], ["not depression", "moderate", "severe"]),
        (["suicide", "non-suicide"], ["non-suicide", "suicide"]),
        (["anxiety", "none", "depression"], ["none", "anxiety", "depression"]),
        (["negative", "positive", "neutral"], "use --mildest"),
        (["depression", "anxiety"], "use --mildest"),
        (["mild", "MILD"], "must be 2 to 32 classes"),
    ],
)
def test_classes_are_ordered_as_people_spell_them_or_the_cause_is_named(tmp_path, labels, classes):
    samples = read_samples(
        write_csv(tmp_path / "p.csv", "text,label", [("x", la) for la in labels])
    )
    records = [sample.labelled for sample in samples]
    if isinstance(classes, str):
        with pytest.raises(InputError, match=classes):
            classes_of(records)
    else:
        assert list(classes_of(records).values()) == classes
