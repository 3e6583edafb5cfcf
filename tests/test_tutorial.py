"""Runs the commands of docs/tutorial.md in a shell, with a tiny encoder and a smaller corpus."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support import tiny
from tests.support.harness import parse_csv

ROOT = Path(__file__).parent.parent
# A block of commands, or the content of the file that is named just before it.
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
# After starting a server, a reader waits for it. This fails if the server exits instead.
WAIT = r"\g<0>\nuntil (: </dev/tcp/127.0.0.1/\1) 2>/dev/null; do kill -0 $!; sleep 0.2; done"


def script_of(page):
    steps = []
    for file, language, block in BLOCK.findall(page):
        assert language == "sh" or file, "say which file this block belongs in"
        steps.append(block if language == "sh" else f"cat >> {file} <<'END'\n{block}END\n")
    return re.sub(r"--port (\d+).*&$", WAIT, "".join(steps), flags=re.MULTILINE)


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [str(server.getsockname()[1]) for server in servers]


def run(script, folder):
    """Run the script in `folder`, end whatever it leaves running, and return its output."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with (log := folder / "log").open("w") as output:
        shell = subprocess.Popen(
            ["bash", "-eu", "-c", script],
            cwd=folder,
            env=environment | {"COLUMNS": "200"},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert shell.wait(timeout=3600) == 0, log.read_text()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    return log.read_text()


def test_the_tutorial_leads_from_a_corpus_to_a_rehearsal(tmp_path):
    (repository := tmp_path / "repository").mkdir()
    (repository / "examples").symlink_to(ROOT / "examples")
    (config := tmp_path / "config.toml").write_text(f'[replay]\ncache_folder = "{tmp_path}/cache"')
    changes = dict(zip(("8000", "8001"), free_ports(2), strict=True)) | {
        "--users 20 --messages 6": "--users 4 --messages 2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": str(
            tiny.backbone(tmp_path / "backbone")
        ),
        "monitor compare": f"monitor compare --config {config}",  # to spare the user's own cache
    }
    page = (ROOT / "docs/tutorial.md").read_text()
    assert all(written in page for written in changes)
    page = re.sub("|".join(map(re.escape, changes)), lambda found: changes[found[0]], page)

    printed = run(script_of(page), repository)

    def table(path):
        return parse_csv((tmp_path / "tutorial" / path).read_text())

    def record(path):
        return json.loads((tmp_path / "tutorial" / path).read_text())

    compared = {row["system"]: row for row in table("comparison/comparison.csv")}
    assert list(compared)[:4] == [
        "phq9",
        "llm",
        "ensemble, cross-validated",
        "tuned alone, cross-validated",
    ]
    assert re.search(r"ensemble, cross-validated: the best .* weights.tuned=\d threshold=", printed)
    assert record("tuned/training.json")["input"] == "history"
    assert record("comparison/run.json")["usage"]["llm"]["completion_tokens"] > 0
    assert any(row["llm_reading"] for row in table("comparison/systems/llm/scores.csv"))
    for file in ("report.html", "tables/alerts.tex", "tables/alerts.md", "figures/delay.pdf"):
        assert (tmp_path / "tutorial/comparison" / file).stat().st_size

    # The three runs are the systems that were compared.
    for row in table("rehearsal/run_0/scores.csv"):
        tuned, phq9 = (float(row[f"{name}_assessment"]) for name in ("huggingface", "phq9"))
        assert abs(float(row["risk"]) - (3 * tuned + phq9) / 4) < 1e-6
    final, setting = record("final.json"), compared["ensemble weights.tuned=3 threshold=0.6"]
    assert abs(final["erde5"] - float(setting["erde5"])) < 1e-6
    for number, name in ((1, "phq9"), (2, "llm")):
        rehearsed, measured = (
            [(row["user"], row["alert"], row["at_message"]) for row in table(f"{f}/decisions.csv")]
            for f in (f"rehearsal/run_{number}", f"comparison/systems/{name}")
        )
        assert rehearsed == measured
        assert f"{name}_reading" in table(f"rehearsal/run_{number}/scores.csv")[0]
    assert "subtask a, run 2" in printed  # in the server's table of results
