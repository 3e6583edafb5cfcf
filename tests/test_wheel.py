import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build", "dist")
    )
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert all(path.name.startswith(("monitor", "early_risk")) for path in site.iterdir())
    assert (site / "monitor/web/console/templates/case.html").exists()
    assert (site / "monitor_telegram/es.ftl").exists()
    assert (site / "monitor/web/console/static/console.css").exists()
    assert (site / "monitor_phq9/corpus/es/sleep.positive.txt").exists()

    # -S leaves the editable install out, so only the wheel can supply this project's packages.
    environment = os.environ | {"PYTHONPATH": f"{site}{os.pathsep}{sysconfig.get_path('purelib')}"}
    command = [sys.executable, "-S", "-m", "monitor"]
    for arguments in (["init", "new"], ["demo", "--once", "--config", "new/config.toml"]):
        done = subprocess.run(
            command + arguments, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    cases = [line.split()[1:] for line in done.stdout.partition("moderators:\n")[2].splitlines()]
    assert sorted(cases) == [["concern", "Lucía"], ["concern", "Sam"], ["urgent", "Mateo"]]
    assert done.stdout.count(">>>") == 3
    assert "3 messages in a row were read together" in done.stdout
