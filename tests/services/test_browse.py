"""`omnijarvis browse` in Chromium."""

import json
import signal

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import omnijarvis, start
from tests.curation.helpers import counts, lines_of, rows, write_lines
from tests.quests.player import Player
from tests.services.conftest import program
from tests.services.test_browser import MARKUP


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """One player makes a wooden pickaxe, and two others die."""
    source, workspace = tmp_path_factory.mktemp("play"), tmp_path_factory.mktemp("played")
    Player().wooden_pickaxe().walk(300).write(source, "a-b-c-000000000001-20220414-110000")
    Player(x=900).mine("birch_log", 4).walk(300).die().walk(300).write(source, "d-e-f-000000000002-20220414-110000")
    Player(x=1800).walk(400).die().walk(200).write(source, MARKUP)
    flags = ("--recipe=quests", "--set=corpus.window=2", "--set=tokenizer.steps=1", "--pairs=60", "--workers=1")
    omnijarvis("run", source, "-w", workspace, *flags)
    return workspace


@pytest.fixture(scope="module")
def url(played):
    server = start("browse", "-w", played, "--port=0", "--json")
    try:
        address = json.loads(server.stdout.readline())["url"]
        listening = [own.laddr.ip for own in psutil.Process(server.pid).net_connections() if own.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        yield address
    finally:
        server.send_signal(signal.SIGINT)
    assert "Traceback" not in server.communicate()[1]
    assert server.returncode == 0


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser, url):
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 720}), []
    page.on("console", lambda message: "status of 422" in message.text or trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: trouble.append(dialog.message) or dialog.dismiss())
    page.on("request", lambda request: request.url.startswith((url, "data:")) or trouble.append(request.url))
    yield page
    page.close()
    assert trouble == []


def tab_to(page, target):
    for _ in range(200):
        if target.evaluate("node => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("the keyboard does not get there")


def test_each_view_fits_a_phone_and_keeps_text_as_text(page, url, played):
    (sample,) = rows(played, "SELECT min(key) AS key FROM samples WHERE player IS NULL")
    (quest,) = rows(played, "SELECT DISTINCT quest FROM samples WHERE goal_name = 'wooden_pickaxe'")
    write_lines(played, "exclusions", {"recording": MARKUP, "reason": MARKUP})
    page.set_viewport_size({"width": 360, "height": 740})
    with_markup = ("", f"?text={MARKUP[:20]}", f"samples/{sample['key']}", "curation")
    for path in (*with_markup, f"quests/{quest['quest']}", "questions", "codes"):
        page.goto(url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("img[src=x]").count() == 0
        assert path not in with_markup or MARKUP in page.locator("main").text_content()
    page.locator(".cards a").first.click()
    page.get_by_role("button", name="Play").first.click()
    expect(page.locator("video").first).to_have_js_property("videoWidth", 128)
    page.goto(f"{url}curation")
    page.get_by_role("button", name="Undo all").click()
    assert lines_of(played, "exclusions") == []


def test_a_quest_plays_through_its_steps_by_keyboard(page, url, played):
    sql = "SELECT thought FROM steps JOIN samples USING (key) WHERE goal_name = 'wooden_pickaxe' ORDER BY part, step"
    thoughts = [row["thought"] for row in rows(played, sql)]
    page.goto(url)
    page.select_option("[name=goal]", "craft_item:wooden_pickaxe")
    page.locator("[name=text]").press("Enter")
    for link in (page.locator(".cards a").first, page.get_by_role("link", name="craft item: wooden pickaxe")):
        link.wait_for()
        tab_to(page, link)
        page.keyboard.press("Enter")
    expect(page.locator(".transcript .row span:last-child")).to_have_text(thoughts)
    page.eval_on_selector_all("video", "all => all.forEach(clip => clip.defaultPlaybackRate = clip.playbackRate = 8)")
    tab_to(page, page.locator("#play"))
    page.keyboard.press("Space")
    expect(page.locator(".step:visible")).to_contain_text(thoughts[-1], timeout=30_000)
    expect(page.locator(".row[aria-current]")).to_contain_text(thoughts[-1])
    page.reload()
    expect(page.locator(".step:visible")).to_contain_text("done")
    page.locator(".row").first.click()
    expect(page.locator(".step:visible")).to_contain_text(thoughts[0])


def test_questions_are_filtered_and_paged(page, url, played):
    page.goto(f"{url}questions")
    page.get_by_role("link", name="Next").click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pair")).to_have_count(60 - 48)
    page.select_option("[name=category]", "decision")
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".pair img")).to_have_count(len(rows(played, "FROM questions WHERE category = 'decision'")))
    expect(page.locator(".pair img").first).to_have_js_property("naturalWidth", 32)
    page.go_back()
    expect(page.locator(".paging")).to_contain_text("Page 3 of 3")


def test_deaths_are_excluded_and_an_instruction_is_corrected(page, url, played):
    deaths = {row["key"] for row in rows(played, "SELECT key FROM events WHERE name = 'deaths'")}
    assert len(deaths) == 3
    page.goto(url)
    page.select_option("[name=event]", "custom:deaths")
    page.get_by_role("button", name="Search").click()
    expect(page.locator("#found")).to_have_text("3 samples")
    page.get_by_text("Exclude all 3").click()
    page.get_by_label("Reason").fill("the player died")
    page.get_by_role("button", name="Exclude").click()
    expect(page.get_by_role("status")).to_contain_text("Excluded 3 samples.")
    expect(page.locator(".cards .tag.bad")).to_have_count(3)

    page.goto(f"{url}?goal=mine_block:birch_log")
    page.locator(".cards a").click()
    key, field = page.url.rpartition("/")[2], page.get_by_role("textbox", name="The instruction")
    page.get_by_label("Edit the instruction").click()
    field.fill("Mine a diamond.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("does not pass the check")
    expect(field).to_have_value("Mine a diamond.")
    field.fill("Fell four birch logs.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h2")).to_have_text("Fell four birch logs.")

    release = omnijarvis("run", "-w", played, "--workers=1")["release"]
    diff = omnijarvis("diff", "-w", played)
    assert counts(diff) == {"removed": {"curation": 3}, "changed": {"curation": 1}}
    assert {(own["change"], own["key"]) for own in diff["examples"]} == {
        ("changed", key),
        *(("removed", own) for own in deaths),
    }

    page.goto(f"{url}?event=custom:deaths")
    expect(page.locator("#found")).to_have_text("0 samples")
    expect(page.locator("footer")).to_contain_text(release[-16:])
    page.goto(f"{url}samples/{key}")
    page.get_by_role("button", name="Undo the edit").click()
    expect(page.get_by_role("status")).to_contain_text("Took back 1 edit.")
