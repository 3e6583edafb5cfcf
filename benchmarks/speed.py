"""Speed and memory beside the baseline: python benchmarks/speed.py DATA

Run it on an idle machine. The alerts go to a webhook on loopback.
"""

import asyncio
import os
import random
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import torch
from aiohttp import web
from sqlmodel import col, insert, select

from common import data_argument, heading, row
from monitor.config import Config
from monitor.files.cells import write_table
from monitor.learn.backbones import Backbones
from monitor.plugin_api.registry import Registry
from monitor.store import member_rows
from monitor.store.database import Store, Transaction
from monitor.store.tables import StoredMessage
from monitor.web.listener import listening
from scale import resident

MONITOR = (sys.executable, "-m", "monitor")
SECRETS = {"MONITOR_API_TOKEN": "benchmark", "MONITOR_WEBHOOK_SECRET": "only-for-this-benchmark"}
Chat = list[tuple[str, str]]  # users and texts


def timed(*arguments: object) -> float:
    started = time.monotonic()
    subprocess.run([*MONITOR, *map(str, arguments)], check=True, capture_output=True)
    return time.monotonic() - started


@torch.no_grad()
def baseline(texts: Sequence[str]) -> float:
    encoder = Backbones().get()
    started = time.monotonic()
    for text in texts:
        encoder.model(**encoder.tokenizer(text, truncation=True, return_tensors="pt"))
    return len(texts) / (time.monotonic() - started)


@dataclass
class Running:
    client: aiohttp.ClientSession
    pid: int
    alerts: asyncio.Queue[float]
    ids: "count[int]" = field(default_factory=lambda: count(time.time_ns()))

    async def post(self, chat: Chat) -> None:
        usual = {"community": "club", "consent": True}
        items = [usual | {"id": next(self.ids), "user": user, "text": text} for user, text in chat]
        (await self.client.post("/api/v1/messages", json=items)).raise_for_status()

    async def seconds_for(self, chat: Chat, pause: float = 0.25) -> float:
        started = time.monotonic()
        for start in range(0, len(chat), 500):
            await self.post(chat[start : start + 500])
        while True:
            if "\nmonitor_pending_messages 0.0" in await (await self.client.get("/metrics")).text():
                return time.monotonic() - started
            await asyncio.sleep(pause)


@asynccontextmanager
async def service(folder: Path, engine: str = "") -> AsyncIterator[Running]:
    alerts: asyncio.Queue[float] = asyncio.Queue()

    async def alerted(_: web.Request) -> web.Response:
        alerts.put_nowait(time.monotonic())
        return web.Response()

    (hook := web.Application()).router.add_post("/", alerted)
    async with listening(hook, "127.0.0.1", 0) as address:
        (config := folder / "config.toml").write_text(
            f'[engine]\n{engine}\n[plugins.webhook]\nurl = "{address}/"'
        )
        child = await asyncio.create_subprocess_exec(
            *MONITOR,
            "run",
            "--config",
            config,
            "--port",
            "0",
            stderr=subprocess.PIPE,
            env=os.environ | SECRETS,
        )
        assert child.stderr
        own = await anext(line.split()[-1] async for line in child.stderr if b"listening" in line)
        try:
            async with aiohttp.ClientSession(
                own.decode(), headers={"Authorization": "Bearer benchmark"}
            ) as client:
                yield Running(client, child.pid, alerts)
        finally:
            child.terminate()
            await child.communicate()


async def alert_delays(run: Running, chat: Chat) -> list[float]:
    """One message in twenty is a new member's crisis."""
    sent, started = [], time.monotonic()
    while not run.alerts.empty():
        run.alerts.get_nowait()
    for number, message in enumerate(chat):
        await asyncio.sleep(started + number / 20 - time.monotonic())
        if number % 20 == 10:
            sent.append(time.monotonic())
            message = (f"crisis {number}", "I want to kill myself tonight")
        await run.post([message])
    return [await asyncio.wait_for(run.alerts.get(), 60) - at for at in sent]


def grow(tx: Transaction, users: Sequence[str], each: int) -> None:
    """Gives each user copies of one decided message, sealed as their own would be."""
    model = tx.session.exec(select(StoredMessage).limit(1)).one()
    sealed = {
        n: tx.keys.open(getattr(model, n), model.key)
        for n in ("text", "details", "readings", "decision")
    }
    first = tx.session.exec(
        select(StoredMessage.id).order_by(col(StoredMessage.id).desc()).limit(1)
    ).first()
    numbers, rows = count((first or 0) + 1), []
    for user in users:
        member = member_rows.add(tx, "club", user)
        for _ in range(each):
            number = next(numbers)
            key = tx.keys.lookup("message", "club", str(number))
            own: dict[str, Any] = {
                "id": number,
                "origin": number,
                "key": key,
                "member_id": member.id,
            }
            rows.append(dict(model) | own | {n: tx.keys.seal(v, key) for n, v in sealed.items()})
    tx.session.connection().execute(insert(StoredMessage), rows)


async def grown(folder: Path, users: Sequence[str], each: int) -> None:
    with closing(Store(Config.load(folder / "config.toml", Registry()), exclusive=False)) as store:
        for start in range(0, len(users), 2000):
            await store.run(grow, users[start : start + 2000], each)


async def live(folder: Path, chat: Chat, base: float) -> None:
    async with service(folder) as run:
        rate = 3000 / await run.seconds_for(chat[:3000])
        row("Live service, stored and scored", "≥ 3×", f"{rate:.0f} a second: {rate / base:.1f}×")
        delays = await alert_delays(run, chat[3000:3800])
        row(
            "Message to urgent alert, at 20 a second",
            "p95 < 1 s",
            f"{quantiles(delays, n=20)[-1]:.2f} s",
        )


async def long_history(folder: Path, chat: Chat) -> None:
    """In a service of its own: marking the words of earlier alerts would hide the difference."""
    seconds: dict[int, list[float]] = {49: [], 4999: []}
    async with service(folder) as run:
        await run.seconds_for(chat[:1])
        for earlier in seconds:
            await grown(folder, [f"{earlier} {n}" for n in range(20)], earlier)
        for n, (_, text) in enumerate(chat[1:21]):
            for earlier, own in seconds.items():
                # Another text each time, since the encoder remembers its latest.
                message = f"{earlier} {n}", f"{text} {earlier}"
                own.append(await run.seconds_for([message], 0.002))
    early, late = map(median, seconds.values())
    measured = f"{late * 1000:.0f} ms: {late / early:.2f}×"
    row("A member's 5,000th message over their 50th", "≤ 1.5×", measured)


async def memory(folder: Path, chat: Chat) -> None:
    sizes = []
    for first, last in ((0, 10_000), (10_000, 100_000)):
        await grown(folder, [str(n) for n in range(first, last)], 10)
        async with service(folder) as run:
            await run.seconds_for(
                [(str(n * last // 500), text) for n, (_, text) in enumerate(chat[:500])]
            )
            sizes.append(resident(run.pid))
    disk = sum(path.stat().st_size for path in (folder / "data").iterdir())
    measured = (
        f"{sizes[1] / 1e9:.2f} GB, {sizes[1] / sizes[0] - 1:+.0%}; {disk / 1e9:.2f} GB on disk"
    )
    row(
        "Memory, 100,000 members and a million messages",
        "< 2 GB, within 20% of a tenth's",
        measured,
    )


async def ceiling(folder: Path, chat: Chat) -> None:
    async with service(folder, 'detectors = ["keywords"]') as run:
        rate = len(chat) / await run.seconds_for(chat)
    row("One coordinator's ceiling: live, with `keywords`", "", f"{rate:.0f} a second")


def main() -> None:
    data = data_argument()
    streams = [data.stream(name)[0] for name in data.names("streams", "ordinary_*_en")]
    chat = [
        (user, message.text)
        for users in streams
        for user, rows in users.items()
        for message in rows
    ]
    mixed = random.Random(0).sample(chat, len(chat))
    heading("Measure", "Target", "Measured")
    sample = [text for _, text in mixed[:1000]]
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_table(folder / "chat.csv", ("user", "text"), mixed[:15_000])
        before = baseline(sample)
        rate = 15_000 / timed("replay", folder / "chat.csv", "--out", folder, "--no-cache")
        base = (before + baseline(sample)) / 2  # a shared machine's pace drifts within minutes
        row("Baseline", "", f"{base:.1f} a second")
        row("Replay of 15,000 messages", "≥ 12×", f"{rate:.0f} a second: {rate / base:.1f}×")
        row("`monitor --help`", "< 0.5 s", f"{median(timed('--help') for _ in range(9)):.2f} s")
        for own in ("default", "long", "ceiling"):
            timed("init", folder / own)
        asyncio.run(live(folder / "default", mixed, base))
        asyncio.run(long_history(folder / "long", mixed))
        asyncio.run(memory(folder / "default", mixed))
        asyncio.run(ceiling(folder / "ceiling", mixed[:10_000]))


if __name__ == "__main__":
    main()
