import csv
import html
import os
import shutil

import pytest

from bench_cases import results_of
from contextual_bench.reports import charts

NAMES = ["<b>=1+1", "=SUM(A1)", r"</script>$\x_$|[a](b)"]
LOST = {"kind": "lost", "p": 0.5}


@pytest.fixture(scope="module")
def results():
    def agents(scale):
        named = {
            name: [scale * size, scale * size + 1]
            for name, size in zip(NAMES, (9, 10, 200), strict=True)
        }
        return named | {"uniform": [1000, 1001], "broken": None}

    table = {"late": agents(2), "prompt": agents(1), "<i>lost": agents(3)}
    return results_of(table, delays={"late": 100, "prompt": 0, "<i>lost": LOST})


@pytest.fixture(scope="module")
def folder(results, tmp_path_factory):
    return results.report(tmp_path_factory.mktemp("report")).parent


def test_sweeps_run_along_growing_delays_and_losses(results):
    late, lost = charts.sweeps(results, results.summary())
    assert (late.ticks, late.lines[NAMES[0]][0]) == (["0", "100"], [9.5, 18.5])
    assert (lost.ticks, lost.lines[NAMES[0]][0]) == (["0%", "50%"], [9.5, 27.5])
    assert "broken" not in late.lines


def test_names_stay_text_in_spreadsheets(folder):
    for name in ("summary.csv", "overall.csv"):
        with (folder / name).open(encoding="utf-8") as file:
            agents = {row["agent"] for row in csv.DictReader(file)}
        assert agents == {NAMES[0], "'=SUM(A1)", NAMES[2], "uniform", "broken"}


def test_names_stay_text_in_latex(folder):
    latex = (folder / "tables.tex").read_text("utf-8")
    assert r"\textless{}b\textgreater{}=1+1" in latex
    assert r"\$\textbackslash{}x\_\$\textbar{}{[}a](b)" in latex
    assert latex.isascii()


def test_names_stay_text_in_markdown(folder):
    markdown = (folder / "report.md").read_text("utf-8").partition("\n")[2]
    assert "<" not in markdown and "$" not in markdown
    cells = {html.unescape(cell.strip()) for cell in markdown.split("|")}
    assert set(NAMES) <= cells
    assert all((folder / image).stat().st_size for image in ("regret.png", "delay.png"))


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = (
        "headless disable-gpu disable-quic disable-background-networking disable-component-update"
    )
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_works_offline(browser, folder, width):
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get((folder / "report.html").as_uri())

    def find(selector):
        return browser.find_elements("css selector", selector)

    def column(table, index):
        return [cell.get_property("textContent") for cell in find(f"{table} td:nth-child({index})")]

    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert not find("b, i")
    assert len(find("#sweeps polyline")) == len(find("#sweeps polygon")) == 8

    find("#picker option")[1].click()
    shown = ".task:not([hidden])"
    assert column(shown, 2) == [*NAMES, "uniform", "broken"]
    assert column(shown, 3)[0].startswith("9.50 ±")
    assert "prompt" in find("#curve .heading")[0].text
    for _ in range(2):  # by number and not by text, descending, with the gap still last
        find(f"{shown} th button")[2].click()
    assert column(shown, 2) == ["uniform", *NAMES[::-1], "broken"]

    find("#curve-box .legend button")[0].click()
    assert len(find("#curve polyline")) == 3
    assert browser.get_log("browser") == []
