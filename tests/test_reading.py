"""read_text, get_html and inspect, and the passwords that none of them gives away."""

import pytest

from harness import Page, Site, fails

pytestmark = pytest.mark.same_tab

LOGIN = """
<form>
  <span id=hint>Secret <input id=secret type=password value=hunter2 name=pin></span>
  <button aria-labelledby=hint></button>
  <input autocomplete=current-password value=hunter2>
  <input style="-webkit-text-security: disc" value=hunter2>
  <div><template shadowrootmode=closed><input type=password value=hunter2></template></div>
</form>"""


def test_read_text_gives_what_is_shown_through_shadow_roots_and_frames(
    page: Page, site: Site
) -> None:
    tab = page(f"""
        <h1>Title</h1><p hidden>Unseen</p>
        <div><template shadowrootmode=closed>Dear <slot></slot>,<p>hello</p></template><b>you</b></div>
        <iframe src='{site.cross(site.page("<p>Framed"))}'></iframe><p>End<input value=typed>""")
    assert tab.read_text().text.split("\n") == ["Title", "Dear you,", "hello", "Framed", "End"]
    assert tab.read_text("iframe").text == "Framed"
    assert tab.read_text("input").text == "typed"


def test_a_long_line_is_paged_between_characters(page: Page) -> None:
    tab = page("<p>🙂é🙂é🙂")
    first = tab.read_text(max_chars=3)
    rest = tab.read_text(offset=first.next_offset)
    assert (first.text, rest.text, rest.next_offset, rest.total_chars) == ("🙂é🙂", "é🙂", 0, 5)


def test_markdown_keeps_structure_and_makes_addresses_absolute(page: Page, site: Site) -> None:
    tab = page("""<div><h2>Steps</h2><ol><li>Read <a href=/guide>this</a></ol><p hidden>Unseen</p>
        <pre><code><em>a</em> &lt; b</code></pre><table><tr><th>Key<tr><td>Value</table>
        <x-note><template shadowrootmode=open><b>Note</b></template></x-note></div>""")
    text = tab.read_text("div", markdown=True).text
    link = f"1. Read [this]({site.url('/guide')})"
    for expected in ["## Steps", link, "```\na < b\n```", "| Value |", "**Note**"]:
        assert expected in text
    assert "Unseen" not in text


def test_get_html_includes_shadow_roots(page: Page) -> None:
    inner = '<template shadowrootmode="open"><b>in</b></template>$&amp; out'
    tab = page(f'<div id="a">{inner}</div><br>')
    assert tab.get_html("div").text == f'<div id="a">{inner}</div>'
    assert tab.get_html("div", inner=True).text == inner
    assert tab.get_html("br").text == "<br>"
    assert tab.get_html().text.startswith("<!DOCTYPE html>\n<html>")


def test_long_html_keeps_every_character_and_has_a_limit(page: Page) -> None:
    tab = page("<p hidden></p>")
    odd = '\x00\x01"\\ \u2028\uffff'
    fill = "(el, odd) => { el.textContent = (odd + '\\ud83d.' + '🙂'.repeat(30000)).repeat(3) }"
    tab.evaluate(fill, selector="p", args=[odd])
    assert tab.get_html("p", inner=True).text == (odd + "\ufffd." + "🙂" * 30000) * 3
    tab.evaluate("el => { el.textContent = 'a'.repeat(64e6) }", selector="p")
    with fails("TOO_LARGE", "64 million"):
        tab.get_html()


def test_inspect_reports_attributes_value_states_box_and_styles(page: Page) -> None:
    style = (
        "all: unset; position: fixed; left: 10px; top: 20px; width: 30px; height: 40px; color: red"
    )
    tab = page(f"<input id=age aria-label=Age required value=7 style='{style}'>")
    seen = tab.inspect("input", styles=["color"])
    assert (seen.role, seen.name, seen.tag, seen.value) == ("textbox", "Age", "input", "7")
    assert seen.states == ["visible", "editable", "required"]
    assert (seen.box.x, seen.box.y, seen.box.width, seen.box.height) == (10, 20, 30, 40)
    assert (seen.styles, seen.selector) == ({"color": "rgb(255, 0, 0)"}, "#age")
    with fails("INVALID_REQUEST", "font-size"):
        tab.inspect("input", styles=["fontSize"])


def test_inspect_takes_and_gives_the_tabs_coordinates_in_a_scaled_frame(
    page: Page, site: Site
) -> None:
    inner = site.page("<b style='position: fixed; left: 20px; top: 40px; padding: 30px'></b>")
    style = "position: fixed; left: 100px; top: 50px; border: 0; scale: .5; transform-origin: 0 0"
    tab = page(f"<iframe style='{style}' src='{site.cross(inner)}'></iframe>")
    seen = tab.inspect(point=(120, 80))
    assert (seen.tag, seen.box.x, seen.box.y, seen.box.width) == ("b", 110, 70, 30)
    with fails("INVALID_REQUEST", "selector", "point"):
        tab.inspect()
    with fails("NOT_POSSIBLE", "viewport"):
        tab.inspect(point=(-5, 99999))


def test_no_reading_action_gives_a_password_unless_asked(page: Page) -> None:
    tab = page(LOGIN)
    tab.snapshot()
    tab.evaluate("secret.type = 'text'")
    replies = [
        tab.snapshot(observe="brief").response,
        tab.find("input, button").response,
        tab.inspect("#secret").response,
        tab.read_text().response,
        tab.read_text("#secret").response,
        tab.read_text("form", markdown=True).response,
        tab.get_html().response,
        tab.get_html("#secret").response,
        tab.extract("fields").response,
        tab.extract(selector="form", fields={"a": "#secret", "b": "#secret @value"}).response,
    ]
    assert [reply for reply in replies if "hunter2" in str(reply)] == []
    assert tab.inspect("#secret", reveal=True).value == "hunter2"
