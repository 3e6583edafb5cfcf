"""A moderator's browser, without the browser."""

import re
from contextlib import asynccontextmanager
from html import unescape
from types import SimpleNamespace

import aiohttp
from yarl import URL

from monitor.team import accounts

PASSWORD = "correct horse battery"


class Tab:
    def __init__(self, client):
        self.client = client
        self.csrf = ""

    async def fetch(self, method, path, **options):
        async with self.client.request(method, path, allow_redirects=False, **options) as reply:
            html = await reply.text()
        if found := re.search(r'name="csrf" value="(\w+)"', html):
            self.csrf = found[1]
        words = " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())
        return SimpleNamespace(status=reply.status, headers=reply.headers, html=html, words=words)

    async def get(self, path):
        return await self.fetch("GET", path)

    async def post(self, path, headers=None, **form):
        return await self.fetch("POST", path, data={"csrf": self.csrf} | form, headers=headers)

    async def submit(self, page, do, case=1, **typed):
        """Presses a button on a page that was loaded earlier, with its form's hidden fields."""
        forms = re.findall(r"<form.*?</form>", page.html, re.DOTALL)
        form = next(form for form in forms if f'name="do" value="{do}"' in form)
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
        return await self.post(f"/cases/{case}", do=do, **hidden | typed)


@asynccontextmanager
async def tab(service, moderator=None):
    async with aiohttp.ClientSession(
        service.address, cookie_jar=aiohttp.CookieJar(unsafe=True)
    ) as client:
        if moderator:
            session = await service.service.store.run(accounts.issue_token, "sign_in", moderator.id)
            client.cookie_jar.update_cookies({"monitor-session": session}, URL(service.address))
        opened = Tab(client)
        await opened.get("/account" if moderator else "/sign-in")
        yield opened
