import asyncio
import re
import sys
import tomllib

from tests.support.fake_telegram import BASIC_GROUP, GROUP, MODERATORS, user
from tests.support.harness import PATIENCE_SECONDS, live, query, until, write_config
from tests.support.telegram_steps import ADMIN, opt_in

ANA = user(501)


async def test_setup_pairs_by_code_keeps_other_groups_messages_and_ends_in_a_test_alert(
    tmp_path, telegram
):
    table = telegram.table(small={"chat": BASIC_GROUP, "moderator_chat": MODERATORS})
    async with live(tmp_path, plugins=table):
        await opt_in(telegram, ANA, BASIC_GROUP)
    config = write_config(tmp_path, plugins=table)
    command = ("-m", "monitor", "setup", "telegram", "--moderator", "mia", "--config", config)
    child = await asyncio.create_subprocess_exec(
        sys.executable, *command, stdout=asyncio.subprocess.PIPE
    )
    said = []

    async def send_code(who, chat):
        while not (
            code := re.search(r"startgroup=(\w+)", line := (await child.stdout.readline()).decode())
        ):
            assert line
            said.append(line)
        telegram.write(ADMIN, "/start@made_up_bot 0123456789ab", chat)
        telegram.write(who, f"/start@made_up_bot {code[1]}", chat)

    for chat in (GROUP, MODERATORS):
        telegram.statuses[chat, ADMIN["id"]] = "administrator"
    telegram.write(ANA, "written meanwhile", BASIC_GROUP)
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            for who, chat in ((ANA, GROUP), (ADMIN, GROUP), (ADMIN, GROUP), (ADMIN, MODERATORS)):
                await send_code(who, chat)
            output = "".join(said) + (await child.communicate())[0].decode()
    finally:
        if child.returncode is None:
            child.kill()

    assert child.returncode == 0
    assert "must come from an admin" in output and "that group is watched" in output
    assert telegram.sent_to(MODERATORS, "Test alert for board-games")
    assert query(tmp_path, "SELECT count(*) FROM message") == [(1,)]
    plugins = tomllib.loads(config.read_text())["plugins"]
    assert plugins["telegram"]["communities"]["board-games"] == {
        "chat": GROUP,
        "moderator_chat": MODERATORS,
    }
    async with live(tmp_path, plugins=plugins):
        telegram.write_privately(user(801), "/start " + re.search(r"start=(mod-\S+)", output)[1])
        assert await until(lambda: telegram.sent_to(801, "paired as the moderator mia"))
