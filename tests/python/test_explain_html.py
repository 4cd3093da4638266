"""The report as HTML. The page is well-formed XML too, apart from its `meta` elements."""

import re
from xml.etree import ElementTree

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType

import meshwright
from test_explain import array, layer, line_of


def parse(report):
    return ElementTree.fromstring(re.sub(r"<meta [^>]*>", "", report.to_html()))


def sections(page):
    return {each.find("h2").text: each for each in page.iter("section")}


def rows(section):
    return [["".join(cell.itertext()) for cell in row] for row in section.findall(".//tbody/tr")]


def tiles(page, layout):
    (card,) = (each for each in page.iterfind(".//div[svg]") if each[0].text == layout)
    return [(float(r.get("x")) > 0, float(r.get("y")) > 0, r[0].text) for r in card.iter("rect")]


def test_shards_are_drawn_with_the_devices_that_hold_them():
    page = parse(meshwright.explain(layer, array((8, 16), "x", "y"), array((16, 4), "y")))
    assert [name for *_, name in tiles(page, "[{x}, {y}]")] == [f"device {n}" for n in range(8)]
    assert tiles(page, "[{x}, {}]") == [(False, False, "devices 0-3"), (False, True, "devices 4-7")]
    assert tiles(page, "[{y}, {}]")[1] == (False, True, "devices 1,5")


def test_collectives_of_one_line_share_a_row():
    def twice(x, w):
        return jnp.tanh(x @ w) @ w.T @ w

    report = meshwright.explain(twice, array((8, 16), None, "y"), array((16, 8), "y"))
    assert len(report.collectives) == 2
    (row,) = rows(sections(parse(report))["Collectives by source line"])
    total = sum(each.bytes for each in report.collectives)
    line = f"test_explain_html.py:{line_of(twice, 1)}"
    assert row[:5] == [line, f"{total} B", "", "2 x all-reduce", "y"]


def test_the_hottest_kernel_comes_first_and_counts_its_trips():
    def program(x):
        return jax.lax.fori_loop(0, 10, lambda _, y: y @ y, jnp.sort(x))

    report = meshwright.explain(program, np.ones((500, 500), np.float32))
    assert max(each.operations for each in report.kernels) == 2 * 500**3
    found = sections(parse(report))
    assert list(found) == ["Arguments and results", "Memory", "Hottest kernels"]
    assert rows(found["Hottest kernels"])[0][2:5] == ["matmul", "10", "2.5 G"]


def test_names_stay_text_and_nothing_is_fetched(tmp_path):
    name = "\"'></title></style><script>alert(1)<\\script><img src=x>&amp;größe"
    scope = {"jnp": jnp}
    exec(
        compile("f = lambda tree: {k: jnp.sort(v) for k, v in tree.items()}", name[16:], "exec"),
        scope,
    )
    mesh = jax.sharding.AbstractMesh((2,), (name,), (AxisType.Auto,))
    report = meshwright.explain(scope["f"], {name: array((8,), name, mesh=mesh)})
    page = parse(report)
    assert not {each.tag for each in page.iter()} & {"script", "img", "link", "a", "iframe"}
    assert not any({"src", "href"} & set(each.attrib) for each in page.iter())
    assert not re.search(r"url\(|@import|http:|https:", report.to_html())
    assert "<img src=x>&amp;größe" in "".join(sections(page)["Layouts"].itertext())
    assert "<img src=x>" in rows(sections(page)["Collectives by source line"])[0][0]
    assert report.to_html(tmp_path / "a.html") == (tmp_path / "a.html").read_text("utf-8")


def test_a_notebook_gets_one_element_whose_styles_stay_inside():
    element = ElementTree.fromstring(meshwright.explain(lambda: None)._repr_html_())
    assert "mw-report" in element.get("class").split()
    selectors = ",".join(re.findall(r"([^{}]+)\{", element.find("style").text)).split(",")
    assert {each.split()[0] for each in selectors} == {".mw-report"}
    assert not any("id" in each.attrib for each in element.iter())


def test_the_page_of_a_huge_program_on_a_huge_mesh_is_small():
    mesh = jax.sharding.AbstractMesh((256, 256), ("x", "y"), 2 * (AxisType.Auto,))
    arrays = [array((256 * n, 256), "x", "y", mesh=mesh) for n in range(1, 301)]
    report = meshwright.explain(lambda xs: [jax.lax.sin(x) for x in xs], arrays)
    page = parse(report)
    assert tiles(page, "[{x}, {y}]")[-1][2] == "device 65535"
    assert len(rows(sections(page)["Hottest kernels"])) == 250
    assert len(report.to_html()) < 300_000
