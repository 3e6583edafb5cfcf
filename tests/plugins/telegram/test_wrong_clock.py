"""Consent covers exactly what follows it, whatever the local clock says."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.plugins.telegram.test_voice import answer, spelled  # noqa: F401
from tests.plugins.telegram.test_webhook import ANA, call, hooked, secret  # noqa: F401
from tests.support.harness import live, until
from tests.support.telegram_steps import handled, opt_in, pin_notice, read_notice, tap

WRONG_CLOCKS = pytest.mark.parametrize("ahead", [-600, 600], ids=["fast", "slow"])


async def texts(service):
    await service.settle()
    return [m["text"] for m in (await service.service.host.export("club", "501"))["messages"]]


async def deliver(service, telegram):
    while telegram.queue:
        assert await call(service, telegram.queue[0]) == 200
        del telegram.queue[0]


@asynccontextmanager
async def delivering(service, telegram):
    async def forever():
        while await until(lambda: telegram.queue):
            await deliver(service, telegram)

    task = asyncio.create_task(forever())
    yield
    await handled(telegram)
    task.cancel()


@WRONG_CLOCKS
async def test_a_backlog_is_divided_at_the_press_even_after_a_restart(tmp_path, telegram, ahead):
    telegram.ahead = ahead - 100
    async with hooked(tmp_path, telegram) as service, delivering(service, telegram):
        offer = await read_notice(telegram, ANA, await pin_notice(telegram))
    telegram.ahead += 10
    before = telegram.write(ANA, "before")
    telegram.ahead += 10
    telegram.write_privately(ANA, "/help")
    telegram.press(ANA, offer)
    telegram.ahead += 10
    telegram.write(ANA, "after")
    telegram.edit(before)  # A reaction arrives like this.
    async with hooked(tmp_path, telegram) as service:
        await deliver(service, telegram)
        assert await texts(service) == ["after"]


@WRONG_CLOCKS
async def test_a_message_that_the_press_has_overtaken_is_not_read(
    tmp_path, telegram, time_machine, ahead
):
    time_machine.move_to(telegram.date())
    telegram.ahead = ahead
    async with hooked(tmp_path, telegram) as service:
        async with delivering(service, telegram):
            offer = await read_notice(telegram, ANA, await pin_notice(telegram))
        time_machine.shift(20)
        telegram.write(ANA, "before")
        late = telegram.queue.pop()
        time_machine.shift(20)
        telegram.press(ANA, offer)
        telegram.write(ANA, "after")
        telegram.queue.append(late)
        await deliver(service, telegram)
        assert await texts(service) == ["after"]


@WRONG_CLOCKS
async def test_a_first_voice_note_and_a_later_caption_are_read(tmp_path, telegram, spelled, ahead):  # noqa: F811
    telegram.ahead = ahead - 30
    async with live(tmp_path, **spelled) as service:
        before = telegram.write(ANA, "before")
        telegram.ahead = ahead
        await opt_in(telegram, ANA)
        await tap(telegram, ANA, await answer(telegram, "notes are not read"), "transcribing")
        await tap(telegram, ANA, await answer(telegram, "I keep no audio"), "I agree")
        telegram.edit(before)
        picture = {"file_id": "a", "file_unique_id": "a", "width": 1, "height": 1}
        telegram.edit(telegram.write(ANA, photo=[picture]), caption="a caption")
        telegram.speak(ANA, b"spoken words")
        await handled(telegram)
        await until(lambda: telegram.downloads)
        assert sorted(await texts(service)) == ["a caption", "spoken words"]
