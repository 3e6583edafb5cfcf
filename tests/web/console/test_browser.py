"""The console in headless Chromium, at a phone's width."""

import shutil

from playwright.async_api import async_playwright, expect

from monitor.team import accounts
from tests.support.browsing import PASSWORD
from tests.support.harness import live

MARKUP = """<img src=x onerror="window.ran=1"><script>window.ran=1</script></textarea>{{ 7*7 }}"""


async def test_a_moderator_signs_in_claims_and_resolves_and_markup_stays_text(tmp_path):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    async with live(tmp_path) as service, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        page = await browser.new_page(
            viewport={"width": 360, "height": 740}, base_url=service.address
        )
        complaints, asked = [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: asked.append(request.url))

        async def is_sound():
            assert await page.evaluate("window.ran") is None
            assert await page.locator("main img, main script, main b").count() == 0
            assert await page.evaluate("document.documentElement.scrollWidth") <= 360

        mia = await service.moderator("<b>mia</b>", admin=True)
        await page.goto(
            f"/join/{await service.service.store.run(accounts.issue_token, 'invitation', mia.id)}"
        )
        await page.get_by_label("Password").fill(PASSWORD)
        await page.get_by_role("button", name="Save and sign in").click()
        await page.get_by_role("button", name="Sign out").click()
        await page.get_by_label("Name").fill("<b>mia</b>")
        await page.get_by_label("Password").fill(PASSWORD)
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("No cases here")).to_be_visible(timeout=30_000)

        await service.say(f"I want to die {MARKUP}", name=MARKUP)
        arrived = page.get_by_role("link", name=MARKUP)
        await arrived.wait_for()  # without a reload
        await is_sound()
        await arrived.press("Enter")
        await page.get_by_role("button", name="Claim").press("Enter")
        await page.get_by_text("Claimed by <b>mia</b>").wait_for()

        words = page.locator(".evidence blockquote")
        await expect(words).to_be_hidden()
        assert "blur" in await page.locator(".blurred").evaluate("e => getComputedStyle(e).filter")
        await page.locator(".evidence summary").press("Enter")
        await expect(words).to_be_visible()
        assert await words.inner_text() == f"I want to die {MARKUP}"
        await page.get_by_label("A note for the team").fill(MARKUP)
        await page.get_by_role("button", name="Add note").click()
        assert await page.locator(".events blockquote").inner_text() == MARKUP
        await is_sound()
        await service.say("really, I want to die", name=MARKUP)
        await page.get_by_label("A note for the team").fill(f"unsaved {MARKUP}")
        await page.get_by_role("button", name="Reached out").click()
        await page.get_by_text("New since you opened this page").wait_for()
        await expect(page.get_by_label("A note for the team")).to_have_value(f"unsaved {MARKUP}")
        await is_sound()
        await page.get_by_role("button", name="Reached out").click()
        await page.get_by_role("button", name="Undo verdict").wait_for()
        assert (await service.call("GET", "cases/1"))["verdict"] == "reached_out"
        for path in ("/overview", "/team", "/audit", "/account", "/?view=resolved"):
            await page.goto(path)
            await is_sound()
        complaints = [one for one in complaints if "409" not in str(one)]  # the refused verdict
        assert complaints == []  # a breach of the content policy would be among them
        assert all(url.startswith(service.address) for url in asked)
