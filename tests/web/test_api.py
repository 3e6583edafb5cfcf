import pytest

from tests.support.harness import live, query

CRISIS = "I want to die"
ROUTES = [
    ("POST", "messages"),
    ("DELETE", "messages?community=a&id=b"),
    ("DELETE", "members?community=a&user=b"),
    ("GET", "status"),
    ("GET", "cases"),
    ("GET", "cases/1"),
    ("POST", "cases/1/verdict"),
]


@pytest.mark.parametrize("token", ["right", ""])
async def test_only_healthz_is_open(tmp_path, token):
    async with live(tmp_path, token) as service:
        for given in ("", "Bearer", "Bearer ", "Bearer wrong", "Basic right", "Bearer ñ"):
            for method, path in ROUTES:
                await service.call(method, path, 401, headers={"Authorization": given})
        async with service.client.get("/healthz", headers={"Authorization": ""}) as reply:
            assert await reply.json() == {"status": "ok", "problems": []}


async def test_only_a_literal_true_is_consent(tmp_path):
    async with live(tmp_path) as service:
        refused = [service.item(CRISIS, consent=c) for c in (False, None, "true", 1)] + [
            {"text": CRISIS}
        ]
        assert await service.post(*refused, service.item("hi")) == {"accepted": 1, "dropped": 5}
        await service.settle()
        assert await service.status() == {"stored": 1, "pending": 0, "failed": 0}
        assert await service.cases() == []


async def test_an_id_is_one_message_in_its_community(tmp_path):
    async with live(tmp_path) as service:
        item = service.item("hello", id=7, user=8)
        await service.post(item, item, item | {"community": "other"}, item | {"text": "hello!"})
        await service.post(service.item("lost with its batch"), item | {"user": "ben"}, expect=409)
        await service.settle()
        assert (await service.status())["stored"] == 2
    assert query(tmp_path, "SELECT count(*) FROM message") == [(2,)]


async def test_bad_requests_are_refused_whole_without_echoing_text(tmp_path):
    async with live(tmp_path) as service:
        good = service.item("fine")
        for bad, status, cause in [
            ({"time": "secret words"}, 400, "item 1: time"),
            ({"time": "0001-01-01T00:00:00+05:00"}, 400, "item 1: time"),
            ({"user": ""}, 400, "item 1: user"),
            ({"text": ["secret"]}, 400, "item 1: text"),
            ({"link": "javascript:secret"}, 400, "item 1: link"),
            ({"text": "secret " * 20_000}, 413, "100,000 characters"),
        ]:
            error = (await service.post(good, service.item("x") | bad, expect=status))["error"]
            assert cause in error
            assert "secret" not in error
        for body in (b"{", b"{}", b"[1]", b"\xff", b"[" * 100_000):
            await service.call("POST", "messages", 400, data=body)
        await service.post(*[{}] * 10_001, expect=413)
        await service.call("DELETE", "members?community=club", 400)
        await service.call("GET", "cases?after=x", 400)
        await service.call("GET", "cases/9", 404)
        await service.call("POST", "cases/9/verdict", 400, json={"verdict": "ban"})
        assert (await service.status())["stored"] == 0


async def test_cases_come_in_pages(tmp_path):
    async with live(tmp_path, plugins={}) as service:
        await service.post(*(service.item(CRISIS, f"u'; --{n}") for n in range(130)))
        await service.settle()
        first = await service.call("GET", "cases")
        second = await service.call("GET", f"cases?after={first['next']}")
    assert second["next"] is None
    assert [case["user"] for case in first["cases"] + second["cases"]] == [
        f"u'; --{n}" for n in range(130)
    ]
    assert first["cases"][0] == {
        "id": 1,
        "community": "club",
        "user": "u'; --0",
        "level": "urgent",
        "status": "open",
    }
