"""Reading a report, in a browser or as markup."""

import io

from bs4 import BeautifulSoup
from matplotlib import rc_context
from matplotlib.figure import Figure

_TYPE = """(values) => {
  for (const [name, value] of Object.entries(values)) document.getElementById(name).value = value ?? "";
  document.getElementById("controls").dispatchEvent(new Event("input"));
}"""
_ANSWERS = "(all) => Object.fromEntries(all.map((each) => [each.id, each.textContent]))"
_TRACE = """(chart, name) =>
  chart.drawn.traces.filter((each) => each.name === name).map(({ x, y }) => [x, y])[0]"""


def answers(page, **typed):
    """What the page answers, by the elements' ids, once those values stand in its fields."""
    if typed:
        page.evaluate(_TYPE, typed)
    return page.eval_on_selector_all("#answers [id]", _ANSWERS)


def trace(page, chart, name):
    """The x and y that a chart draws under that name."""
    return page.locator(f"#{chart}-chart[aria-busy=false]").evaluate(_TRACE, name)


def markup(path):
    """The page's text and tables, without the scripts that follow them."""
    return BeautifulSoup(path.read_text(encoding="utf-8").partition("</main>")[0], "html.parser")


def words(element):
    return " ".join(element.get_text().split())


def tiles(soup):
    return {words(each.dt): words(each.dd) for each in soup.select("header .tiles div")}


def svg_of(result):
    """The result's plot, with its text kept as text."""
    figure, picture = Figure(), io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        result.plot(figure.add_subplot())
        figure.savefig(picture, format="svg")
    return picture.getvalue()
