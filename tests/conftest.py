from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from monitor.cli import main
from monitor.plugin_api.registry import Registry
from tests.support import language_model, postgres, toys
from tests.support.fake_openai import API_KEY, FakeOpenAI
from tests.support.fake_reddit import SECRETS, FakeReddit
from tests.support.fake_telegram import BOT_TOKEN, FakeTelegram

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


SLOW = (
    "test_tutorial",
    "test_process",
    "test_models",
    "test_same_decisions",
    "test_reviewers",
    "test_training",
    "test_longformer",
    "test_conformance",
    "test_wheel",
    "test_faults",
    "test_cluster",
    "test_postgres",
)


def pytest_collection_modifyitems(items):
    """Slow files first, so that neither worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.stem not in SLOW)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    path = tmp_path / "cache" / "readings.db"
    monkeypatch.setattr("monitor.replay.cache.default_cache", lambda: path)
    return path


@pytest.fixture
def cli(capfd, monkeypatch):
    """Runs the real command, with the toy plugins installed."""
    monkeypatch.setattr("monitor.cli.set_up_logging", lambda: None)  # pytest has its own
    monkeypatch.setenv("COLUMNS", "200")

    def run(*arguments, plugins=(toys,)):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments], Registry(plugins))
        out, err = capfd.readouterr()
        code = stopped.value.code
        return SimpleNamespace(
            ok=not code, out=out, err=err + (code if isinstance(code, str) else "")
        )

    return run


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.Server() as server:
        yield server


@pytest.fixture
def on_postgres(postgres_server, monkeypatch):
    """The harness then uses a new database there."""
    monkeypatch.setattr(postgres, "current", postgres_server.new_database())
    return postgres_server


@pytest.fixture
def fake_openai(monkeypatch):
    """Its key is in the variable FAKE_OPENAI_KEY."""
    monkeypatch.setenv("FAKE_OPENAI_KEY", API_KEY)
    with FakeOpenAI() as fake:
        yield fake


@pytest.fixture(scope="module")
def real_language_model(tmp_path_factory):
    with language_model.served(tmp_path_factory.mktemp("language_model")) as server:
        yield server


@pytest.fixture
async def reddit(monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(f"MONITOR_REDDIT_{name.upper()}", value)
    async with FakeReddit() as fake:
        yield fake


@pytest.fixture
async def telegram(monkeypatch):
    monkeypatch.setenv("MONITOR_TELEGRAM_TOKEN", BOT_TOKEN)
    monkeypatch.setattr("monitor_telegram.notifier.SECONDS_BETWEEN_ALERTS", 0)
    for limit in ("CHAT", "ALL"):
        monkeypatch.setattr(f"monitor_telegram.rate_limit.SECONDS_BETWEEN_IN_{limit}", 0)
    async with FakeTelegram() as fake:
        yield fake
