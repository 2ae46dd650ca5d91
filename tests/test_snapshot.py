"""What a snapshot shows, and its scoped, interactive, paged and changed forms."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Page, Site, fails
from harness.snapshots import refs, without_refs

pytestmark = pytest.mark.same_tab

FORM = """
<title>Join</title>
<h1>Sign <em>up</em></h1>
<p>Read the <a href=/terms>terms</a> first.<span hidden>Unseen</span></p>
<form aria-label=Account>
  <label>Email <input required value=someone@example.com></label>
  <label>Password <input type=password value=hunter2></label>
  <label>Plan <select><option>Free<option selected>Team</select></label>
  <label><input type=checkbox checked style="display: none"> Newsletter</label>
  <button disabled>Send</button>
</form>
<table><tr><th>Plan<th>Price<tr><td>Team<td>9</table>
<details><summary>More</summary>Folded <a href=/away>away</a></details>
<div style="cursor: pointer"><b>Open</b> card</div>
<pre>a\n  <span>b</span></pre>
"""


def test_a_snapshot_shows_roles_names_values_and_states(page: Page) -> None:
    assert without_refs(page(FORM).snapshot().text) == [
        '- heading "Sign up" [level=1] [ref]',
        '- text: "Read the"',
        '- link "terms" [ref]',
        '- text: "first."',
        '- form "Account" [ref]',
        '  - textbox "Email" [required] [ref]: "someone@example.com"',
        '  - textbox "Password" [type=password] [ref]: "••••••••"',
        '  - combobox "Plan" [ref]: "Team"',
        '    - option "Free"',
        '    - option "Team" [selected]',
        '  - checkbox "Newsletter" [checked] [ref]',
        '  - button "Send" [disabled] [ref]',
        "- table [ref]",
        '  - row: "Plan" | "Price"',
        '  - row: "Team" | "9"',
        '- button "More" [collapsed] [ref]',
        '- generic "Open card" [clickable] [ref]',
        '- text: "a\\n  b"',
    ]


def test_a_checkbox_hidden_behind_its_label_can_be_used_by_its_ref(page: Page) -> None:
    tab = page(FORM)
    tab.uncheck(refs(tab.snapshot().text, "Newsletter")[0])
    assert tab.evaluate("document.querySelector('[type=checkbox]').checked") is False


def test_what_cannot_be_seen_or_used_is_left_out(page: Page) -> None:
    tab = page("""
        <p style="display: none">a</p><p aria-hidden=true>b</p><p inert><button>c</button></p>
        <div hidden=until-found>d <b>e</b></div><noscript>f</noscript>
        <p style="visibility: hidden">g <b style="visibility: visible">seen</b></p>
        <label style="visibility: hidden"><input type=checkbox>h</label>""")
    assert tab.snapshot().text == '- text: "seen"\n'


def test_what_a_folded_element_holds_is_left_out_of_every_reading(page: Page) -> None:
    inside = "a <b>b</b><p><a href=#>c</a></p><span style='display: contents'>d</span>"
    tab = page(f"""<p>Seen</p>
        <div style="content-visibility: hidden">{inside}</div><div hidden=until-found>{inside}</div>
        <details><summary style="display: contents"></summary>{inside}</details>
        <div><template shadowrootmode=open><div style="content-visibility: hidden"><slot></slot>
          </div></template>{inside}</div>
        <div style="content-visibility: hidden"><template shadowrootmode=open>e<slot></slot>
          </template>{inside}</div>
        <p><span style="content-visibility: hidden" title=t>Inline</span></p>""")
    texts = [line for line in without_refs(tab.snapshot().text) if "button" not in line]
    assert texts == ['- text: "Seen"', '- text: "Inline"']
    assert tab.read_text().text.split() == ["Seen", "Inline"]
    assert tab.read_text("body", markdown=True).text.split() == ["Seen", "Inline"]


def test_a_control_that_has_no_box_is_left_out(page: Page) -> None:
    image = "url('data:image/svg+xml,<svg xmlns=%22http://www.w3.org/2000/svg%22/>')"
    tab = page(f"""<div><a href=/a>Seen</a></div>
        <div style="content: {image}"><p><a href=/a>Replaced</a></p></div>
        <div style="display: table-column"><p><a href=/a>In a column</a></p></div>""")
    assert without_refs(tab.snapshot().text) == ['- link "Seen" [ref]']


def test_a_name_is_the_same_in_a_snapshot_and_in_a_selector(page: Page) -> None:
    names = {
        "<code><span>plain</span> words</code>": "plain words",
        "<span class=loud>in</span> part": "IN part",
        "<b class=starred>new</b> one": "*new one",
        "<i class=starred></i> icon": "* icon",
        "long<wbr>word": "long word",
        "see <span style='display: none'>no</span>this": "see this",
        "<img alt=Home src=data:,> page": "Home page",
        "two<div>lines</div>": "two lines",
    }
    tab = page(
        "<style>.loud { text-transform: uppercase } .starred::before { content: '*' }</style>"
        + "".join(f"<div><a href=/a>{content}</a></div>" for content in names)
        + "<a href=/a class=loud>all</a> <a href=/a class=starred> outer</a>"
    )
    links = [line for line in without_refs(tab.snapshot().text) if line.startswith("- link")]
    wanted = [*names.values(), "ALL", "* outer"]
    assert [line.split('"')[1] for line in links] == wanted
    assert [match.name for match in tab.find("role=link").matches] == wanted


def test_a_closed_shadow_root_hides_the_text_of_a_nameless_span(page: Page) -> None:
    tab = page("<p><span><template shadowrootmode=closed>Shown</template>Decoy</span>")
    for _ in range(2):
        assert tab.snapshot().text == '- text: "Shown"\n'
        assert tab.read_text().text == "Shown"


@pytest.mark.parametrize("host", ["div", "p", "span id=s", "x-box"])
def test_a_closed_shadow_root_is_found_however_late_it_is_attached(page: Page, host: str) -> None:
    tab = page(f"<{host} class=host>Loading")
    assert tab.snapshot().text == '- text: "Loading"\n'
    attach = """(host) => {
        const inner = document.createElement("div");
        host.attachShadow({ mode: "closed" }).append(inner);
        inner.attachShadow({ mode: "closed" }).innerHTML = "<button>Deep</button>";
    }"""
    tab.evaluate(attach, selector=".host")
    for _ in range(2):
        assert without_refs(tab.snapshot().text) == ['- button "Deep" [ref]']
    tab.evaluate("document.body.innerHTML = document.body.innerHTML")
    tab.evaluate(attach, selector=".host")
    assert [match.tag for match in tab.find("text=Deep").matches] == ["button"]


def test_slots_and_frames_are_shown_in_place(page: Page, site: Site) -> None:
    inner = site.cross(site.page("<button>Deep</button>"), "a.localhost")
    middle = site.cross(site.page(f"<p>Middle</p><iframe title=Inner src='{inner}'></iframe>"))
    tab = page(f"""
        <x-card><template shadowrootmode=closed><h2><slot name=title></slot></h2><slot></slot>
          </template><iframe src='{middle}'></iframe><b slot=title>Card</b><i slot=no>x</i></x-card>
        <iframe srcdoc="<a href=#>Inline</a>"></iframe>End""")
    assert without_refs(tab.snapshot().text) == [
        '- heading "Card" [level=2] [ref]',
        "- iframe [ref]",
        '  - text: "Middle"',
        '  - iframe "Inner" [ref]',
        '    - button "Deep" [ref]',
        "- iframe [ref]",
        '  - link "Inline" [ref]',
        '- text: "End"',
    ]


def test_long_pages_and_frames_reach_several_readers_whole_and_in_order(
    page: Page, site: Site
) -> None:
    def words(name: str) -> list[str]:
        return [f"{name} {n}, which is “long” enough 🙂" for n in range(2500)]

    def html(name: str) -> str:
        return "".join(f"<p>{line}</p>" for line in words(name))

    def lines(name: str, indent: str = "") -> list[str]:
        return [f'{indent}- text: "{line}"' for line in words(name)]

    inner = site.cross(site.page(html("Inside")))
    tab = page(f"{html('Before')}<iframe src='{inner}'></iframe>{html('After')}")
    with ThreadPoolExecutor() as pool:
        snapshots = list(pool.map(lambda _: without_refs(tab.snapshot().text), range(3)))
    whole = [*lines("Before"), "- iframe [ref]", *lines("Inside", "  "), *lines("After")]
    assert snapshots == [whole] * 3


def test_a_snapshot_can_be_scoped_interactive_or_with_addresses(page: Page) -> None:
    tab = page(FORM)
    assert (
        without_refs(tab.snapshot("p", urls=True).text)[1] == '- link "terms" [ref] [url="/terms"]'
    )
    assert without_refs(tab.snapshot("tr >> nth=1").text) == ['- row: "Team" | "9"']
    interactive = tab.snapshot(interactive=True).text
    assert "text:" not in interactive
    assert "row" not in interactive
    assert all(refs(interactive, name) for name in ["Sign up", "terms", "Email", "Open card"])


def test_pages_of_a_snapshot_end_at_lines_and_add_up_to_the_whole(page: Page) -> None:
    tab = page("".join(f"<button>Größe {n} 🙂</button>" for n in range(40)))
    whole, parts, offset = tab.snapshot().text, [], 0
    while True:
        part = tab.snapshot(max_chars=200, offset=offset)
        assert len(part.text) <= 200
        assert part.text.endswith("\n")
        assert part.total_chars == len(whole)
        parts.append(part.text)
        if not (offset := part.next_offset):
            break
    assert "".join(parts) == whole


def test_a_negative_size_or_offset_is_refused(page: Page) -> None:
    tab = page(FORM)
    with fails("INVALID_REQUEST", "max_chars"):
        tab.snapshot(max_chars=-1)
    with fails("INVALID_REQUEST", "offset"):
        tab.read_text(offset=-1)


@pytest.mark.own_tab
def test_changes_are_the_lines_that_differ_from_the_last_snapshot(page: Page) -> None:
    tab = page(FORM)
    assert "Sign up" in tab.snapshot(changes=True).text
    assert tab.snapshot(changes=True).text == "no changes\n"
    tab.evaluate("document.querySelector('button').disabled = false")
    assert without_refs(tab.snapshot(changes=True).text) == [
        '  - form "Account" [ref]',
        '-   - button "Send" [disabled] [ref]',
        '+   - button "Send" [ref]',
    ]


@pytest.mark.own_tab
def test_each_session_has_its_own_changes(page: Page) -> None:
    tab = page("<p>One</p>")
    tab.snapshot()
    other = tab.session("another-reader").tab(tab.snapshot().tab_id)
    assert other.snapshot(changes=True).text == '- text: "One"\n'
    other.close_session()


def test_observe_adds_the_change_that_an_action_made(page: Page) -> None:
    tab = page("""<button autofocus onclick="this.after('Saved')">Save</button>""")
    assert refs(tab.focus("button", observe="snapshot").observation.text, "Save")
    assert tab.click("button", observe="changes").observation.text == '+ - text: "Saved"\n'


def test_the_brief_gives_title_address_counts_and_the_controls_in_view(page: Page) -> None:
    tab = page(f"{FORM}<p style='height: 5000px'></p><button>Far</button>")
    brief = tab.find("h1", observe="brief").observation.text
    assert brief.startswith('title: "Join"\nurl: "http://127.0.0.1:')
    assert "1 link, 3 buttons, 4 fields, 1 heading, 1 table" in brief
    assert refs(brief, "Email")
    assert refs(brief, "Newsletter")
    assert "Far" not in brief
