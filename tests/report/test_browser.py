"""The report in headless Chromium. Needs `chromium` and `chromedriver` on PATH."""

import os
import shutil

import pytest

import semvec_fast as sv
from tests.planted import THEME_OF, likeliest, theme_labels, themed_texts

pytestmark = pytest.mark.unsanitized("Chromium has an allocator of its own")

MARKUP = "</script><!-- <img src=x onerror=\"document.title='ran'\"> $data \ud800"
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1300,900"
)


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture(scope="module")
def report():
    texts = themed_texts() + themed_texts(3, seed=1)[:1] * 30  # fruit is the most prevalent
    model = likeliest(sv.LDA(3, n_iter=60), texts, 12)
    by = [f"<i>{theme}" for theme in theme_labels() + ["fruit"] * 30]
    return sv.report(model, [f"{text} {MARKUP}" for text in texts], by=by, title="<b>Ours</b>")


@pytest.fixture
def page(browser, report, tmp_path):
    report.save(tmp_path / "report.html")
    browser.get((tmp_path / "report.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def find(page, selector):
    return page.find_elements("css selector", selector)


def shown_theme(page):
    return THEME_OF[find(page, ".bars .clip")[0].text]


def test_opens_on_the_most_prevalent_topic(page):
    assert len(find(page, "#topics a")) == 3
    assert shown_theme(page) == "fruit"
    assert {THEME_OF[word.text] for word in find(page, "article:first-of-type .own")} == {"fruit"}
    widths = [bar.size["width"] for bar in find(page, ".bars i")[:8]]
    assert widths == sorted(widths, reverse=True) and widths[0] > widths[7] > 20


def test_text_stays_text_and_nothing_is_fetched(page):
    passage = page.execute_script(
        "return document.querySelector('.passage').textContent.toWellFormed()"
    )
    assert MARKUP[:-1] in passage
    assert page.title == find(page, "h1")[0].text == "<b>Ours</b>"
    assert find(page, "img, h1 b, [src], link") == []
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_search(page):
    [search] = find(page, "#search")
    search.send_keys("HERON")
    assert shown_theme(page) == "bird"
    assert [word.text for word in find(page, ".hit")] == ["heron"]
    assert len(find(page, "#topics a")) == 1
    search.send_keys("zzz")
    assert find(page, "#found")[0].text == "0 of 3 topics"


def test_links_history_and_other_views(page):
    find(page, "#topics a")[2].click()
    theme = shown_theme(page)
    assert theme != "fruit"
    find(page, "#views a")[1].click()
    assert [cell.text.split()[0] for cell in find(page, "thead .clip")] == [
        "<i>bird",
        "<i>fruit",
        "<i>metal",
    ]
    assert [float(cell.text[:-1]) > 90 for cell in find(page, "td")[:3]] == [False, True, False]
    page.back()
    assert shown_theme(page) == theme
    find(page, "#views a")[2].click()
    assert find(page, "polyline")[0].size["width"] > 300


def test_works_inside_a_notebook_frame(browser, report, tmp_path):
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{report._repr_html_()}", "utf-8")
    browser.get((tmp_path / "notebook.html").as_uri())
    browser.switch_to.frame(0)
    find(browser, "#topics a")[1].click()
    assert shown_theme(browser) != "fruit"
