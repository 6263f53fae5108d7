"""The report in Chromium, opened from disk."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import attempt, omnijarvis
from tests.llm_server import LlmServer
from tests.made_up import chopping, line, write_recording
from tests.services.conftest import program
from tests.tampering import edit_json

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)<\\script>\"'{{ 7*7 }}"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: trouble.append(dialog.message) or dialog.dismiss())
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    yield page
    page.close()
    assert trouble == []


@pytest.fixture
def report(built, tmp_path):
    """A copy, since a report must stand alone."""
    return Path(shutil.copytree(next(built.glob("reports/*")), tmp_path / "a #report")) / "index.html"


def test_an_evaluations_page_plays_its_videos_and_keeps_text_as_text(page, trained, tmp_path):
    task = f"name = {json.dumps(MARKUP)}\ninstruction = {json.dumps(MARKUP)}\nitem = 'diamond'"
    (tmp_path / "own.toml").write_text(f"game = 'crafter'\nepisodes = 1\nmax_steps = 9\n[[tasks]]\n{task}")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(Path(omnijarvis("eval", tmp_path / "own.toml", "-w", trained)["page"]).as_uri())
    expect(page.locator("h2")).to_have_text(MARKUP)
    expect(page.locator("figcaption")).to_have_text("failure after 9 steps")
    expect(page.locator("video")).to_have_js_property("duration", 2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("size", [(1280, 720), (360, 740)])
def test_the_first_screen_has_the_verdict_and_nothing_is_too_wide(page, report, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.goto(report.as_uri())
    expect(page.locator("#verdict")).to_have_text("Passed, with 1 warning")
    expect(page.locator("#headline")).to_be_in_viewport(ratio=1)
    assert page.locator("#headline dd").all_inner_texts()[:4] == ["0.4 minutes", "6", "18", "0"]
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    script = "all => all.flatMap(one => ['src', 'poster', 'href'].map(name => one.getAttribute(name)))"
    targets = page.eval_on_selector_all("[src], [poster], a[href]", script)
    for target in filter(None, targets):
        assert page.locator(target).count() if target[0] == "#" else (report.parent / target).is_file()


def test_a_clip_plays_and_its_timeline_seeks(page, report):
    page.goto(report.as_uri())
    step = page.locator(".step").first
    step.scroll_into_view_if_needed()
    expect(step.locator("img")).to_have_js_property("naturalWidth", 320)
    video = step.locator("video")
    step.get_by_role("button").click()
    expect(video).to_have_js_property("videoWidth", 128)
    expect(video).to_have_js_property("paused", False)
    row = step.locator("svg").first
    row.click(position={"x": row.bounding_box()["width"] * 0.75, "y": 3})
    expect(video).to_have_js_property("paused", True)
    assert video.evaluate("video => video.currentTime") == pytest.approx(0.6, abs=0.02)
    page.locator("#atlas button").first.click()
    expect(page.locator("#atlas video").first).to_have_js_property("videoWidth", 128)


def test_search_by_text_and_item(page, report):
    page.goto(report.as_uri())
    shown = page.locator(".sample:visible")
    expect(shown).to_have_count(18)
    page.select_option("#by-item", "birch log")
    expect(shown).to_have_count(6)
    page.fill("#by-text", "BIRCH_log 000000000004")
    expect(shown).to_have_count(3)
    page.fill("#by-text", "netherite")
    expect(page.locator("#found")).to_have_text("0 shown")


def test_the_keyboard_plays_a_clip_and_leaves_it(page, report):
    page.goto(report.as_uri())
    clips = page.locator(".step .clip")
    clips.first.get_by_role("button").focus()
    page.keyboard.press("Space")
    expect(clips.first.locator("video")).to_have_js_property("paused", False)
    page.keyboard.press("Tab")
    expect(clips.nth(1).get_by_role("button")).to_be_focused()


def test_filters_hold_after_back_and_a_link_works_twice(page, report):
    page.goto(report.as_uri())
    page.select_option("#by-event", "mine block: birch log")
    page.get_by_role("link", name="figures.json").click()
    page.go_back()
    expect(page.locator("#by-event")).to_have_value("mine block: birch log")
    expect(page.locator(".sample:visible")).to_have_count(4)
    link = page.locator("#atlas").get_by_role("link", name="its sample").first
    for _ in range(2):
        page.fill("#by-text", "netherite")
        link.click()
        expect(page.locator(link.get_attribute("href"))).to_be_in_viewport()


def test_a_late_event_is_found_by_its_kind_and_questions_are_filtered(page, workspace, source):
    def stats(tick):
        return {f"mine_block:{name}": tick for name in ("dirt", "sand", "gravel", "stone")} | {
            "craft_item:stick": int(tick > 14)
        }

    write_recording(source, "busy", [line(tick, stats=stats(tick), gui=tick > 4) for tick in range(16)], world=9)
    page.goto(
        Path(
            omnijarvis("run", source, "-w", workspace, "--pairs=20", "--workers=1")["stages"]["report"]["path"]
        ).as_uri()
    )
    page.fill("#by-text", "mine_block:stick")
    expect(page.locator("#found")).to_have_text("0 shown")
    page.fill("#by-text", "craft_item:stick")
    page.locator(".sample:visible").evaluate("sample => { sample.open = true; sample.scrollIntoView(); }")
    expect(page.locator(".sample:visible .hit")).to_have_text("later craft item: stick \N{MULTIPLICATION SIGN}1")
    expect(page.locator(".sample:visible .hit")).to_be_in_viewport()
    expect(page.locator("#atlas")).to_contain_text("A menu is open on")
    page.locator("#questions").get_by_label("Category").select_option("planning")
    assert set(page.locator(".pair:visible [data-category]").all_inner_texts()) == {"planning"}


def test_a_failed_pack_leads_to_its_sample_and_text_stays_text(page, workspace, source):
    write_recording(source, MARKUP, chopping(20))
    (source / f"bad {MARKUP}.mp4").touch()
    omnijarvis("ingest", source, "-w", workspace)
    with LlmServer() as server:
        omnijarvis("annotate", "-w", workspace, "--llm-model", MARKUP, "--llm-base-url", server.url)

    def plant(texts):
        texts["windows"][0]["instruction"] = {"text": "Mine three diamonds.", "writer": "rules"}
        texts["windows"][1]["instruction"]["text"] = f"Look around {MARKUP}"

    # The check would let neither through, so they are put among the stored texts.
    folder = max(workspace.glob("texts/*/*"), key=lambda path: path.stat().st_mtime).parent
    edit_json(max(folder.glob("*.json"), key=lambda path: path.stat().st_size), plant)
    kind, kwargs = "expect_column_values_to_be_in_set", '{column="instruction", value_set=["x"]}'
    own = f'[{{type="{kind}", kwargs={kwargs}, severity="warning"}}]'
    outcome = attempt(
        "run", "-w", workspace, f"--set=gate.expectations={own}", "--pairs=40", "--set=qa.llm_share=0", "--json"
    )
    path = Path(outcome.json["stages"]["report"]["path"])
    assert not [doc for doc in path.parent.glob("data-docs/**/*.html") if "onerror=alert" in doc.read_text()]

    page.goto(path.as_uri())
    expect(page.locator("#verdict")).to_have_text("Failed the gate")
    first_check = page.locator("#gate li").first
    expect(first_check).to_contain_text("The rule is that no text contradicts its events")
    expect(first_check).to_contain_text("raise gate.max_contradicted")
    expect(page.locator("#funnel .why").first).to_have_text("The video or its log is not there.")
    expect(page.locator("#quarantine")).to_contain_text(f"bad {MARKUP}")
    expect(page.locator(".sample summary", has_text=f"Look around {MARKUP}")).to_have_count(1)
    assert page.locator("script").count() == 1
    assert page.locator("img[src=x]").count() == 0
    decision = page.locator(".pair", has=page.locator("img")).first
    decision.locator("summary").click()
    expect(decision.locator("img")).to_have_js_property("naturalWidth", 320)
    page.select_option("#by-writer", "rules")
    expect(page.locator(".sample:visible")).to_have_count(1)
    page.fill("#by-text", "netherite")
    key = page.locator(".sample", has_text="Mine three diamonds.").locator("dd code.searched").last.text_content()
    page.locator("header .bad a", has_text=key).first.click()
    culprit = page.locator(".sample:target")
    expect(culprit).to_be_in_viewport()
    expect(culprit).to_contain_text('The instruction: it gives "three diamonds" as mined')
    expect(culprit.locator(".step").first).to_contain_text("lines 1\N{EN DASH}16 of the log")
