"""Each kind of selector, in the document, in shadow roots and in frames."""

import pytest

from harness import RUNS_OUT, Page, Site, fails
from tabwire import Browser

pytestmark = pytest.mark.same_tab

SHOP = """
<h1>Shop</h1><h2>Basket</h2>
<button id=save>Save</button><button id=all>Save <b>all</b></button>
<button id=off disabled>Pay</button><button id=on aria-pressed=true>Pay later</button>
<input type=submit id=send value=Send>
<label>Email * <input id=email></label><label>Email again <input id=again></label>
<input id=city placeholder="Your city"><input id=news type=checkbox checked aria-label=News>
<ul><li id=tea>Green tea <a id=tea-link href=#>Remove</a><li id=jam>Jam <a href=#>Remove</a></ul>
<p id=split>one
   <i>two</i>&nbsp;three</p>
<p hidden>Terms</p><p id=terms>Terms apply</p>
<div class=card><template shadowrootmode=open>
  <span><button id=open>In the open</button></span><slot></slot></template><u id=light>lit</u></div>
<x-box><template shadowrootmode=closed>
  <label>Code <input id=code></label><button id=closed>Shut in</button></template></x-box>
<script>const hidden = "Save";</script>
"""


def id_of(tab: Browser, selector: str) -> str:
    return tab.inspect(selector).attributes["id"]


def test_each_kind_of_selector_finds_its_element(page: Page) -> None:
    tab = page(SHOP)
    expected = {
        "text=save": "save",
        "text=Save all": "all",
        'text="Send"': "send",
        "text=ONE two thr": "split",
        "text=Terms": "terms",
        "text=Shut in": "closed",
        'role=button[name="Save"]': "save",
        "role=button[name=later]": "on",
        "role=button[disabled]": "off",
        "role=button[pressed]": "on",
        "role=checkbox[checked]": "news",
        'role=button[name="Shut in"]': "closed",
        "label=Email": "email",
        "label=again": "again",
        "label=Code": "code",
        "placeholder=city": "city",
        "li >> nth=-1": "jam",
        "li >> has-text=green tea >> text=Remove": "tea-link",
        "ul >> > li:first-child": "tea",
        "xpath=//li[2]": "jam",
        "#tea >> xpath=//a": "tea-link",
        "#tea-link >> ..": "tea",
        "body .card span > button": "open",
        "nothing, .card > u": "light",
    }
    assert {selector: id_of(tab, selector) for selector in expected} == expected
    assert tab.inspect("role=heading[level=2]").text == "Basket"


def test_find_returns_no_matches_without_waiting(page: Page) -> None:
    tab = page(SHOP)
    for selector in ['text="save"', "#closed", "li >> nth=2", "role=slider", "#save >> b"]:
        assert tab.find(selector).total == 0, selector


def test_find_counts_past_its_limit_and_says_what_is_hidden(page: Page) -> None:
    found = page("<p>a<p hidden>b<p>c").find("p", limit=2)
    assert found.total == 3
    assert [(match.text, match.visible) for match in found.matches] == [("a", True), ("b", False)]


def test_several_visible_matches_are_listed_with_refs_that_work(page: Page) -> None:
    tab = page(SHOP)
    with fails("AMBIGUOUS_SELECTOR", "2 visible elements", "nth=") as caught:
        tab.inspect("text=Remove")
    first = next(word for word in caught.value.message.split() if word.startswith("@e"))
    assert id_of(tab, first) == "tea-link"


def test_the_one_visible_match_wins_over_hidden_ones(page: Page) -> None:
    assert id_of(page("<p hidden>a<p id=shown>b<p style='visibility: hidden'>c"), "p") == "shown"


@pytest.mark.parametrize(
    ("selector", "hint"), [("a[", "CSS"), ("xpath=//[", "XPath"), ("role=buton", "not a role")]
)
def test_a_malformed_selector_is_refused_at_once(page: Page, selector: str, hint: str) -> None:
    with fails("INVALID_SELECTOR", hint):
        page("<p>text").inspect(selector)


def test_a_selector_that_never_matches_says_so(page: Page) -> None:
    with fails("TIMEOUT", "no element matches"):
        page("<p>text").inspect("#missing", timeout=RUNS_OUT)


def test_arrows_lead_through_nested_cross_site_frames(page: Page, site: Site) -> None:
    inner = site.cross(site.page("<button id=deep>Deep</button>"), "a.localhost")
    middle = site.cross(site.page(f"<iframe src='{inner}'></iframe>"))
    tab = page(f"<iframe id=outer src='{middle}'></iframe>")
    assert id_of(tab, "#outer >> iframe >> text=Deep") == "deep"


def test_inspect_gives_a_selector_that_finds_the_element_again(page: Page, site: Site) -> None:
    tab = page(f"{SHOP}<iframe src='{site.cross(site.page('<i>a</i><i>b</i>'))}'></iframe>")
    for selector in ["li >> nth=1 >> a", "#open", "text=Shut in", "iframe >> text=b", "h2"]:
        seen = tab.inspect(selector)
        assert [match.ref for match in tab.find(seen.selector).matches] == [seen.ref]


CHANGES = {
    "added": "doc.body.insertAdjacentHTML('beforeend', field)",
    "replaced": "doc.body.innerHTML = field",
    "written anew": "doc.open(); doc.write(field); doc.close()",
    "in a new shadow root": "doc.querySelector('p').attachShadow({mode: 'open'}).innerHTML = field",
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    "frame", ["src", "sandbox=allow-same-origin src", "sandbox=allow-same-origin srcdoc"]
)
def test_a_selector_sees_what_changed_since_the_last_one(page, site, change, frame):
    content = "<p>Text" if frame.endswith("srcdoc") else site.page("<p>Text")
    tab = page(f"<iframe {frame}='{content}'></iframe>")
    assert not tab.find("iframe >> placeholder=Town").matches
    script = f"(field, doc = frames[0].document) => {{ {CHANGES[change]} }}"
    tab.evaluate(script, args=["<input placeholder=Town>"])
    assert len(tab.find("iframe >> placeholder=Town").matches) == 1
    assert len(tab.find("iframe >> input").matches) == 1


@pytest.mark.parametrize("is_blank", [False, True])
def test_a_selector_sees_changes_while_scripts_are_off(tab, site, is_blank):
    tab.navigate("about:blank" if is_blank else site.page(""))
    tab.evaluate("document.body.innerHTML = '<input placeholder=Town><p>Text'")
    assert len(tab.find("placeholder=Town").matches) == 1
    tab.command("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        tab.evaluate("document.querySelector('p').innerHTML = '<input placeholder=Town>'")
        assert len(tab.find("placeholder=Town").matches) == 2
    finally:
        tab.command("Emulation.setScriptExecutionDisabled", {"value": False})
