import asyncio
import random
import tomllib
from datetime import timedelta
from fractions import Fraction
from statistics import fmean

import pytest

from monitor import InputError
from monitor.replay.budget import Budget
from tests.support.harness import START, live, parse_csv, write_config, write_csv

ENGINE = {"detectors": ["number"], "policy": "threshold"}


@pytest.mark.parametrize(
    ("text", "share", "period"),
    [
        ("1 member in 100 a month", "1/100", "month"),
        ("2 in 1,000 per Week", "1/500", "week"),
        ("1/50", "1/50", "month"),
        ("0.5%", "1/200", "month"),
        ("0.01", "1/100", "month"),
    ],
)
def test_a_budget_is_parsed_from_plain_english(text, share, period):
    assert Budget.parse(text) == Budget(Fraction(share), period)


@pytest.mark.parametrize("text", ["", "5", "0%", "1 in 0", "1,5%", "1 in 100 a fortnight"])
def test_an_unclear_budget_is_refused(text):
    with pytest.raises(InputError, match="write the budget"):
        Budget.parse(text)


def test_the_threshold_meets_the_budget_for_similar_members():
    rng, budget = random.Random(0), Budget(Fraction(1, 10))
    assert budget.threshold([0.5] * (budget.members_needed - 1)) is None
    over = [
        rng.random() >= budget.threshold([rng.random() for _ in range(19)]) for _ in range(4000)
    ]
    assert fmean(over) == pytest.approx(0.1, abs=0.015)


def members(count, days=30):
    """Member n's highest risk is 0.4 + n/100."""
    return [
        (f"u{n}", (START + timedelta(days=day)).isoformat(), f"{score:.2f} text")
        for n in range(count)
        for day, score in ((0, 0), (days, 0.4 + n / 100))
    ]


def test_from_a_file_it_sets_the_threshold_and_never_mutes_urgent(tmp_path, cli):
    config = write_config(tmp_path, engine=ENGINE)
    config.write_text("# mine\n" + config.read_text())
    file = write_csv(tmp_path / "m.csv", "user,time,text", [*members(39), ("ill", "", "0.1 now!")])
    labels = [(f"u{n}", 0) for n in range(39)] + [("ill", 1)]
    gold = write_csv(tmp_path / "gold.csv", "user,label", labels)
    options = ("calibrate", file, "--gold", gold, "--budget", "1 in 10", "--config", config)
    assert cli(*options, "--dry-run").ok
    assert "plugins" not in config.read_text()
    result = cli(*options)
    assert "3 of 39" in result.out
    assert "too little data" in result.out  # for the stricter budgets of the table
    assert config.read_text().startswith("# mine")
    assert tomllib.loads(config.read_text())["plugins"] == {"threshold": {"threshold": 0.750001}}
    cli("replay", file, "--config", config, "--out", tmp_path)
    decisions = parse_csv((tmp_path / "decisions.csv").read_text())
    assert [row["user"] for row in decisions if row["alert"] == "1"] == ["u36", "u37", "u38", "ill"]


@pytest.mark.parametrize(
    ("rows", "cause"), [(members(8), "needs 9 members"), (members(39, days=5), "only 5 days")]
)
def test_too_little_data_changes_nothing(tmp_path, cli, rows, cause):
    config = write_config(tmp_path, engine=ENGINE)
    before = config.read_text()
    file = write_csv(tmp_path / "m.csv", "user,time,text", rows)
    result = cli("calibrate", file, "--budget", "10%", "--config", config)
    assert not result.ok
    assert cause in result.err
    assert config.read_text() == before


async def test_it_calibrates_on_the_stored_readings_of_a_running_service(tmp_path, cli):
    async with live(tmp_path, engine=ENGINE) as service:
        await service.post(
            *(service.item(text, user, time=time) for user, time, text in members(19))
        )
        await service.say("0.99 helped", user="helped")
        await service.say("0.89 elsewhere", community="other")
        await service.verdict(1, "reached_out")
        options = ("--community", "club", "--budget", "5%", "--config", tmp_path / "config.toml")
        assert (await asyncio.to_thread(cli, "calibrate", *options)).ok
    communities = tomllib.loads((tmp_path / "config.toml").read_text())["communities"]
    assert communities == {"club": {"threshold": 0.580001}}
    async with live(tmp_path, engine=ENGINE, communities=communities) as service:
        await service.say("0.6 now enough", user="new")
        assert (await service.cases())[-1]["user"] == "new"
