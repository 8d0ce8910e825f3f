"""The site and leaderboard.html, in a real browser."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import sync_playwright

from boards import NAMES, awkward, grid, program, report
from imcbench import Certificate, Dataset, Method

ODD = '</script><img src="//x" onerror="alert(1)">'
TIMED_OUT = "exceeded the CPU limit of 200 s, and so was stopped long before its last epoch"
SCORES = {  # on cub and scene-15 with two views, and on ngs with three
    "pic": [0.9, 0.8, 0.1],
    "eerimvc": [0.5, 0.5, 0.9],
    "theirs": [0.6, 0.6, 0.6],
    ODD: [0.2, 0.2, 0.2],
}


def rows():
    found = []
    for rate in 0, 0.5:
        for row in grid(SCORES, rate=rate, metrics="acc:max,error:min+raw", largest_class=0.25):
            method, dataset = row["method"], ["cub", "scene-15", "ngs"][int(row["dataset"][1])]
            row |= {"dataset": dataset, "n_views": 2 + (dataset == "ngs"), "error": 1 - row["acc"]}
            row |= {"cpu_seconds": {"pic": 20, "theirs": None}.get(method, 0.5)}
            row |= {"external": method == "theirs", "params": '{"size": 7}'}
            if (method, dataset, rate) == ("pic", "cub", 0.5):
                row |= {"status": "failed", "message": "it <b>broke</b>"}
            if (method, dataset, rate) == (ODD, "scene-15", 0):
                row |= {"status": "timeout", "message": TIMED_OUT}
            found.append(row)
    return found


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    report(folder := tmp_path_factory.mktemp("board"), rows(), "--format=site")
    return folder


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, folder):
    """Opens a page, which must load nothing but files, and raise no error."""
    page, problems = browser.new_page(viewport={"width": 390, "height": 500}), []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("request", lambda r: r.url.startswith("file:") or problems.append(r.url))

    def go(name, root=folder):
        page.goto(f"{root.as_uri()}/{name}")
        return page

    yield go
    page.close()
    assert problems == []


def names(page, table=0):
    return page.locator("table:visible").nth(table).locator("tbody th:visible").all_inner_texts()


def test_no_page_names_an_outside_address_or_a_missing_file(folder):
    for page in [folder / "leaderboard.html", *folder.glob("site/*.*")]:
        text = page.read_text("utf-8")
        assert not re.search(r"url\(|@import", text)
        for target in set(re.findall(r'<[^>]* (?:src|href)="([^"#]*)', text)) - {"data:,", ""}:
            assert (page.parent / target).is_file() and not target.startswith(("/", ".."))


def test_a_methods_page_tells_the_datasets_of_its_tuning_from_those_of_its_runs(tmp_path):
    rows = grid({"pic": [0.5]}, preset="tuned", params='{"size": 7}')
    report(tmp_path, rows, "--format=site")
    page = (tmp_path / "site/method-pic.html").read_text("utf-8")
    assert "Preset tuned: size=7. With this it ran on d0." in page
    chosen_on = re.search("chosen on: (.*?)\\.<", page)[1].split(", ")
    assert "scene-15" in chosen_on and "d0" not in chosen_on


def test_a_methods_certificate_is_on_its_page_and_in_the_list(tmp_path, register):
    found = Certificate(level="B", address="https://a.test/<b>", commit="abc", speed=2.5)
    register(Method(name="mine", target="mine:Mine", certificate=found))
    report(tmp_path, grid({"mine": [0.5], "other": [0.4]}), "--format=site")
    index, own = (
        (tmp_path / f"site/{name}.html").read_text() for name in ("methods", "method-mine")
    )
    assert index.count("B, same scores") == 1
    assert "Level B, same scores." in own and "2.5 times that of the original" in own
    assert "https://a.test/&lt;b&gt; at abc" in own


def test_pages_of_an_earlier_site_go_and_other_files_stay(tmp_path):
    report(tmp_path, grid({"A": [0.5], "a": [0.4], "old": [0.3]}), "--format=site")
    assert len({path.name.lower() for path in tmp_path.glob("site/method-*")}) == 3
    (tmp_path / "site/mine.html").write_text("<p>mine")
    report(tmp_path, grid({"a": [0.4]}), "--format=site")
    assert sorted(p.name for p in tmp_path.glob("site/m*")) == [
        "method-a.html",
        "methods.html",
        "mine.html",
    ]


def test_filters_select_the_ranking_and_survive_reload_and_back(visit):
    page = visit("site/index.html")
    page.get_by_label("Field").select_option("text")
    assert names(page) == ["eerimvc", "theirs", ODD, "pic"]
    page.get_by_role("combobox", name="Typical time").select_option("1")
    page.reload()
    assert names(page) == ["eerimvc", ODD] and page.locator("#chart a").count() == 2
    page.go_back()
    assert (
        len(names(page)) == 4
        and page.get_by_role("combobox", name="Typical time").input_value() == ""
    )
    page.get_by_label("Views").select_option("2")
    assert page.locator("#no-ranking").is_visible()
    assert names(visit("site/index.html#Views=2&Rate=0")) == ["pic", "theirs", "eerimvc", ODD]


def test_a_filter_leaves_out_the_flawed_datasets_where_there_are_some(visit, tmp_path, register):
    assert visit("site/index.html").get_by_label("Known flaw").count() == 0
    register(Dataset(name="d1", target="", flawed=True), Dataset(name="d2", target="", flawed=True))
    report(tmp_path, grid({"a": [0.9, 0.1, 0.1], "b": [0.5, 0.5, 0.5]}), "--format=site")
    page = visit("site/index.html", tmp_path)
    assert names(page) == ["b", "a"]
    page.get_by_label("Known flaw").select_option("no")
    page.reload()
    assert names(page) == ["a", "b"]


def test_a_point_that_was_timed_on_a_gpu_says_so(visit, tmp_path):
    rows = grid({"a": [0.3]}, device="cpu") + grid({"deep": [0.5]}, device="cuda:0")
    report(tmp_path, rows, "--format=site")
    points = visit("site/index.html", tmp_path).locator("#chart a")
    assert sorted(points.all_text_contents()) == ["a", "deep (GPU)"]


def test_a_point_that_was_timed_on_another_machine_says_so(visit, tmp_path):
    rows = grid({"a": [0.3]}) + grid({"far": [0.4]}, borrowed="arena")
    rows += grid({"deep": [0.5]}, borrowed="arena", device="cuda:0")
    report(tmp_path, rows, "--format=site")
    points = visit("site/index.html", tmp_path).locator("#chart a")
    assert sorted(points.all_text_contents()) == ["a", "deep (GPU) †", "far †"]


def test_the_names_of_close_points_do_not_overlap(visit, tmp_path):
    report(tmp_path, grid({f"method-{m}": [0.5] for m in range(6)}), "--format=site")
    links = visit("site/index.html", tmp_path).locator("#chart a").all()
    boxes = [link.bounding_box() for link in links]
    assert len(boxes) == 6 and all(0 <= box["x"] <= 390 - box["width"] for box in boxes)
    for a, b in combinations(boxes, 2):
        assert abs(a["x"] - b["x"]) >= a["width"] or abs(a["y"] - b["y"]) >= a["height"] - 1


@pytest.mark.parametrize("name", ["leaderboard.html", "site/scores.html"])
def test_a_metric_sorts_best_first_from_the_top(visit, name):
    page = visit(name)
    box = page.locator(".scroll").first
    box.evaluate("box => box.scrollTop = 200")
    page.get_by_label("Metric").select_option("ERROR")
    assert box.evaluate("box => box.scrollTop") == 0 and "ACC" not in box.inner_text()
    page.get_by_label("Dataset").first.select_option("cub")
    page.get_by_label("Rate").first.select_option("0.5")
    assert names(page) == ["theirs", "eerimvc", ODD, "pic"]
    assert page.inner_text("output") == "4 of 24 rows, dataset cub, masking view, rate 0.5"
    assert box.locator("thead th:visible").all_inner_texts()[:2] == ["Method", "ERROR"]
    page.get_by_role("button", name="ERROR").first.press("Enter")
    page.reload()
    assert names(page) == [ODD, "eerimvc", "theirs", "pic"]
    page.go_back()
    assert names(page)[0] == "theirs"


def test_sorting_is_by_value_with_missing_scores_last(visit, tmp_path):
    rows = grid({"a": [0.50001], "b": [None], "c": [-0.2], "d": [0.50002]}, metrics="ari:max")
    report(tmp_path, [row | {"ari": row["acc"], "acc": None} for row in rows])
    page, orders = visit("leaderboard.html", tmp_path), []
    for _ in range(2):
        page.get_by_role("button", name="ARI").first.click()
        orders.append("".join(names(page)))
    assert orders == ["dacb", "cadb"]


def test_a_note_explains_itself_by_keyboard(visit):
    page = visit("leaderboard.html")
    for note, meaning in ("failed 1/1", "it <b>broke</b>"), ("external", "outside imcbench"):
        summary = page.locator("summary", has_text=note).first
        assert meaning not in summary.locator("..").inner_text()
        summary.press("Enter")
        assert meaning in summary.locator("..").inner_text()


@pytest.mark.parametrize("note", ["failed 1/1", "timeout 1/1"])
def test_an_opened_reason_is_whole_on_a_phone(visit, note):
    page = visit("site/scores.html")
    summary = page.locator("summary", has_text=note).first
    summary.click()
    in_sight = """s => {
        const [note, name] = [s.parentElement, s.closest("tr").cells[0]]
            .map(element => element.getBoundingClientRect());
        return note.right <= 390 && note.left >= name.right - 1;
    }"""
    page.wait_for_function(in_sight, arg=summary.element_handle())
    assert (TIMED_OUT in summary.locator("..").inner_text()) == note.startswith("timeout")


@pytest.mark.parametrize("link", ["index.html#Views=2", "scores.html#sort2=Elo"])
def test_a_shared_link_opens_at_its_table(visit, link):
    page = visit(f"site/{link}")
    table = page.locator("table:visible").nth(int("sort2" in link))
    assert page.evaluate("scrollY") > 100 and 0 <= round(table.bounding_box()["y"]) < 300


def test_the_first_key_skips_the_menu_and_keeps_the_filters(visit):
    page = visit("site/methods.html#sort=-Method")
    page.locator(".skip").press("Enter")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('main') !== null")
    assert page.locator("a").first.inner_text() == "Skip to the content" and "sort=" in page.url


def test_a_ranking_shows_its_last_row_its_slowest_time_and_its_words(visit, tmp_path):
    rows = grid({f"m{m}": [m / 40] * 2 for m in range(30)})
    rows += grid({"kcca-diffusion": [0.9] * 2})
    for row in rows:
        row |= {"cpu_seconds": {"d0": 0.1, "d1": 10}[row["dataset"]], "preset": "tuned"}
    report(tmp_path, rows, "--format=site")
    page = visit("site/index.html", tmp_path)
    assert page.locator(".scroll").first.evaluate("box => box.scrollHeight <= box.clientHeight")
    first = page.locator("tbody tr").first
    assert "1.00 s\t10 s" in first.inner_text()
    first.locator("summary").click()
    assert "imcbench's own" in first.inner_text()
    assert "ACC: accuracy under" in (text := page.inner_text("main")) and "A cell is" in text


def test_headers_and_names_stay_in_sight(visit):
    box = visit("leaderboard.html").locator(".scroll").first
    assert box.evaluate("b => (b.scrollTo(9999, 9999), b.scrollLeft > 100 && b.scrollTop > 100)")
    corner = box.bounding_box()
    assert box.locator("thead th").last.bounding_box()["y"] == pytest.approx(corner["y"], abs=1)
    assert box.locator("tbody th").last.bounding_box()["x"] == pytest.approx(corner["x"], abs=1)


def test_a_method_leads_to_its_rivals_and_datasets(visit, folder):
    page = visit("site/index.html")
    page.locator("table:visible").get_by_role("link", name="pic").click()
    page.wait_for_url("**/method-pic.html")
    text = page.inner_text("main")
    assert "Departures" in text and "size=7" in text and "2019" in text
    assert page.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)")
    figure = (folder / "site" / page.get_attribute("img", "src")).read_text("utf-8")
    assert ">ngs<" in figure and ">scene-15<" in figure and ">cub<" not in figure  # one rate there
    row = page.locator("tr", has_text="eerimvc")
    assert row.locator("td").all_inner_texts() == ["1", "0", "2", "compare", "cub, ngs"]
    row.get_by_role("link", name="compare").click()
    page.wait_for_url("**/head-to-head.html#*")
    losses = "pic lost on cub, ngs. eerimvc lost on scene-15."
    assert page.inner_text("#tally") == f"Datasets won: pic 1, eerimvc 2. Drawn: 0. {losses}"
    page.get_by_label("Second").select_option(ODD)
    page.get_by_label("Metric").select_option("ERROR")
    page.reload()
    assert f"pic 1, {ODD} 2." in page.inner_text("#tally")
    text = visit("site/dataset-ngs.html").inner_text("main")
    assert "Lang 1995" in text and "sparse counts" in text and "accuracy of 25.00" in text


def test_every_page_fits_a_phone_and_prints_whole(visit, folder):
    kinds = ["index", "methods", "scores", "head-to-head", "method-pic", "dataset-cub"]
    [odd] = folder.glob("site/method-script*")
    for name in ["leaderboard.html", f"site/{odd.name}", *(f"site/{k}.html" for k in kinds)]:
        page = visit(name)
        page.emulate_media(media="screen")
        assert page.evaluate("document.documentElement.scrollWidth") == 390, name
        page.emulate_media(media="print")
        clipped = "boxes => boxes.some(box => box.scrollHeight > box.clientHeight + 1)"
        assert not page.locator(".scroll").evaluate_all(clipped), name


def test_dark_mode_is_dark_behind_the_names_too(visit):
    page = visit("leaderboard.html")
    page.emulate_media(color_scheme="dark")
    style = page.locator("tbody th").first.evaluate("cell => ({...getComputedStyle(cell)})")
    ink, paper = (int(re.search(r"\d+", style[name])[0]) for name in ("color", "backgroundColor"))
    assert ink > 200 and paper < 50


def test_awkward_names_stay_text_and_can_be_chosen(visit, tmp_path):
    report(tmp_path, awkward())
    page = visit("leaderboard.html", tmp_path)
    for name in NAMES:
        page.get_by_label("Method").first.select_option(name)
        page.reload()
        assert set(names(page)) == {name}
