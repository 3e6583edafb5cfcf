"""Helpers for the tests of reading in context."""

from datetime import timedelta

from tests.support.browsing import tab
from tests.support.harness import START, until


def listening(**settings):
    plugins = {"inbox": {}, "listener": {"flag": "flag", "log": "log"} | settings}
    return {"engine": {"detectors": ["listener"]}, "plugins": plugins}


def at(minutes):
    return (START + timedelta(minutes=minutes)).isoformat()


async def contexts(service, case=1):
    found = (await service.call("GET", f"cases/{case}"))["contexts"]
    return [context["messages"] for context in found]


async def page(service, language="en", case=1):
    async with tab(service, await service.moderator("mia")) as browser:
        return await browser.fetch("GET", f"/cases/{case}", headers={"Accept-Language": language})


async def being_read(folder, text):
    await until(lambda: (folder / "log").exists() and text in (folder / "log").read_text())
