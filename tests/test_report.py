import json

import pytest
from playwright.sync_api import expect

import adapt
from adapt import About, Options

ATTACK = "<img src=x onerror=window.attacked=1></script><script>window.attacked=1</script>"


@pytest.fixture
def visit(browser):
    """Open a report, which must load nothing else and raise no error."""
    page, trouble = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request.url)
    )
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert not trouble


def test_the_word_table_can_be_searched(visit, adaptation):
    page = visit(adaptation.folder / "report.html")
    expect(page.get_by_role("cell", name="calvin cycle", exact=True)).to_be_visible()
    page.fill("#filter", "MARGULIS")
    row = page.locator("#word-table tr[data-word=margulis]")
    expect(row).to_contain_text("Lynn Margulis revived it in 1967.")
    expect(row).to_contain_text("M AA R G")
    expect(page.locator("#word-table tr[data-word=thylakoid]")).to_be_hidden()


def test_clicking_a_new_word_plays_it_and_says_where_it_came_from(visit, two_passes, tmp_path):
    two_passes.save_report(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    word = [word for word in two_passes.transcript.words if word.is_new][-1]
    page.locator("#spoken button.new").last.click()
    expect(page.locator("#about-word")).to_contain_text(word.text.lower(), ignore_case=True)
    expect(page.locator(".playing")).to_have_count(1)
    assert page.evaluate("document.querySelector('audio').played.start(0)") == pytest.approx(word.start, abs=0.2)
    expect(page.locator("#change-table")).to_contain_text(word.text)


def test_a_shareable_report_plays_the_recording_that_the_reader_chooses(visit, two_passes, tmp_path):
    two_passes.save_report(tmp_path / "report.html", shareable=True)
    page = visit(tmp_path / "report.html")
    expect(page.locator("audio")).to_be_hidden()
    page.set_input_files("#recording", two_passes.audio)
    page.locator("#spoken button.new").last.click()
    expect(page.locator(".playing")).to_have_count(1)


def test_outside_text_stays_text(visit, tmp_path):
    row = {"url": "javascript:window.attacked=1", "title": ATTACK, "text": f"A leaf of zorblax {ATTACK}"}
    (tmp_path / "pages.jsonl").write_text(json.dumps(row))
    adapt.build_index([tmp_path / "pages.jsonl"], tmp_path / "index")
    options = Options(search=[tmp_path / "index"], words_only=True)
    adapt.build(About(f"leaf {ATTACK}"), tmp_path / "a", options, words=[f"{ATTACK} {'z' * 100}"])
    page = visit(tmp_path / "a/report.html")
    for place in ("h1", "#word-table tr[data-word=zorblax]", "#dropped-table"):
        expect(page.locator(place)).to_contain_text(ATTACK)
    assert (page.evaluate("window.attacked"), page.locator("img, a[href^=javascript]").count()) == (None, 0)
