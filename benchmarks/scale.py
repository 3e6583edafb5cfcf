"""Time and memory of the research commands: python benchmarks/scale.py DATA"""

import os
import random
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from common import data_argument, heading, row
from monitor.files.cells import write_table

GRIDS = {
    "100 of `historic`": "historic latest=1:5:1 threshold=0.5:0.975:0.025",
    "100 of `evidence`": "evidence half_life_days=15:75:15 threshold=0.3:0.775:0.025",
}
START = datetime(2026, 1, 1, tzinfo=UTC)


def measured(name: str, *arguments: object) -> None:
    """The memory is the highest sum over the command and its worker, looked at every 0.2 s."""
    command, most = [sys.executable, "-m", "monitor", *map(str, arguments)], 0
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            most = max(most, resident(process.pid))
            time.sleep(0.2)
    if process.returncode:
        sys.exit(f"{name} failed")
    row(name, f"{time.monotonic() - started:.0f} s", f"{most / 1e6:.0f} MB")


def resident(pid: int) -> int:
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        threads = Path(f"/proc/{pid}/task").glob("*/children")
        children = [child for thread in threads for child in thread.read_text().split()]
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident, map(int, children)))


def main() -> None:
    data, rng = data_argument(), random.Random(0)
    talk = data.ordinary("en")
    signs = [message.text for rows in data.stream("twitter_en")[0].values() for message in rows]
    heading("Run", "Time", "Memory")
    with TemporaryDirectory() as name:
        messages, gold, out = (Path(name, file) for file in ("messages.csv", "gold.csv", "out"))
        pools = talk[:2000], signs[:2000]  # few distinct texts, to fill the cache quickly
        rows = (
            (n % 500, START + timedelta(minutes=3 * n), rng.choice(pools[n % 2]))
            for n in range(25_000)
        )
        write_table(messages, ("user", "time", "text"), rows)
        write_table(gold, ("user", "label"), ((n, n % 2) for n in range(500)))
        common = (messages, "--gold", gold, "--out", out, "--detector", "phq9")
        measured(
            "`replay` of 500 users with 50 messages each, filling the cache", "replay", *common
        )
        for title, grid in GRIDS.items():
            measured(f"`compare`, {title}", "compare", *common, "--policy", grid)
        many = (
            (f"user{n % 20_000}", START + timedelta(seconds=9 * n), f"{rng.choice(talk)} {n}")
            for n in range(1_000_000)
        )
        write_table(messages, ("user", "time", "text"), many)
        options = ("--out", out, "--detector", "keywords")
        measured(
            "`replay` of a million distinct messages of 20,000 users", "replay", messages, *options
        )


if __name__ == "__main__":
    main()
