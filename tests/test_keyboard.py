"""Text and keys reach the element that was named, and end up in the app's own state."""

import json

import pytest

from harness import RUNS_OUT, eventually, fails

pytestmark = pytest.mark.same_tab

# React comes only as CommonJS modules.
REACT = """<div id=root></div><script>
  const modules = {};
  function require(name, folder = name, file = name) {
    if (modules[name]) return modules[name];
    const request = new XMLHttpRequest();
    request.open("GET", `/npm/${folder}/cjs/${file}.production.js`, false);
    request.send();
    new Function("exports", request.responseText)(modules[name] = {});
    return modules[name];
  }
  const React = require("react"), ReactDOM = require("client", "react-dom", "react-dom-client");
  const h = React.createElement;
  function App() {
    const [state, setState] = React.useState(
      {text: "old", upper: "", fixed: "keep", day: "", plan: "a", stuck: "a", on: false, never: false});
    window.state = state;
    const bind = (id, change = (el) => el.value) =>
      ({id, value: state[id], onChange: (e) => setState({...state, [id]: change(e.target)})});
    const options = ["a", "b"].map((value) => h("option", {value, key: value}, "Plan " + value));
    return h("form", null,
      h("input", bind("text")),
      h("input", bind("upper", (el) => el.value.toUpperCase())),
      h("input", bind("fixed", () => "keep")),
      h("input", {type: "date", ...bind("day")}),
      h("select", bind("plan"), options),
      h("select", bind("stuck", () => "a"), options),
      h("input", {type: "checkbox", checked: state.on, ...bind("on", (el) => el.checked)}),
      h("input", {type: "checkbox", checked: state.never, ...bind("never", () => false)}));
  }
  ReactDOM.createRoot(root).render(h(App));
</script>"""

CODEMIRROR = [
    "autocomplete",
    "commands",
    "language",
    "lint",
    "search",
    "state",
    "streamparser",
    "view",
]
MODULES = {
    "codemirror": "codemirror/dist/index.js",
    "style-mod": "style-mod/src/style-mod.js",
    "w3c-keyname": "w3c-keyname/index.js",
    "crelt": "crelt/index.js",
    "@marijn/find-cluster-break": "@marijn/find-cluster-break/src/index.js",
    **{f"@codemirror/{name}": f"@codemirror/{name}/dist/index.js" for name in CODEMIRROR},
    **{f"@lezer/{name}": f"@lezer/{name}/dist/index.js" for name in ["common", "highlight"]},
}
IMPORTS = json.dumps({"imports": {name: f"/npm/{path}" for name, path in MODULES.items()}})
EDITORS = {
    "quill": """<link rel=stylesheet href=/npm/quill/dist/quill.core.css>
        <script src=/npm/quill/dist/quill.js></script><div id=editor><p>Old</p><p>text</p></div>
        <script>const quill = new Quill("#editor"); read = () => quill.getText().trimEnd()</script>""",
    "codemirror": f"""<script type=importmap>{IMPORTS}</script><div id=editor></div>
        <script type=module>import {{basicSetup, EditorView}} from "codemirror";
        const view = new EditorView({{doc: "old\\ntext", extensions: [basicSetup], parent: editor}});
        window.read = () => view.state.doc.toString()</script>""",
    "ace": """<script src=/npm/ace-builds/src-min/ace.js></script>
        <div id=editor style="height: 200px">old\ntext</div>
        <script>const code = ace.edit("editor"); read = () => code.getValue()</script>""",
    "plain": """<div id=editor contenteditable style="white-space: pre">Old <b>text</b></div>
        <script>read = () => editor.innerText.trimEnd()</script>""",
}
KEY_LOG = """<script>log = []; addEventListener("keydown", (e) =>
    log.push([e.key, e.code, e.keyCode, e.shiftKey, e.isTrusted]))</script>"""


def value(tab, selector):
    return tab.evaluate("el => el.value", selector=selector)


def test_react_gets_each_change_in_its_own_state(page):
    tab = page(REACT)
    tab.fill("#text", "new 😀 text")
    assert tab.fill("#upper", "loud").value == "LOUD"
    tab.fill("#day", "2027-01-31")
    assert list(tab.select_option("#plan", ["Plan b"]).values) == ["b"]
    tab.check("#on")
    tab.check("#on")
    expected = {
        "text": "new 😀 text",
        "upper": "LOUD",
        "day": "2027-01-31",
        "plan": "b",
        "on": True,
    }
    assert expected.items() <= tab.evaluate("state").items()
    tab.fill("#text", "")
    tab.uncheck("#on")
    assert tab.evaluate("[state.text, state.on]") == ["", False]


def test_a_change_that_react_discards_is_an_error(page):
    tab = page(REACT)
    with fails("VALUE_REFUSED", "keep"):
        tab.fill("#fixed", "other")
    with fails("VALUE_REFUSED"):
        tab.select_option("#stuck", ["b"])
    with fails("VALUE_REFUSED"):
        tab.check("#never")


@pytest.mark.parametrize("later", ["setTimeout", "requestAnimationFrame", "queueMicrotask"])
def test_a_value_that_the_page_discards_a_moment_later_is_an_error(page, later):
    tab = page(f"""<input id=a oninput="{later}(() => this.value = '')">
        <input id=b type=checkbox onchange="{later}(() => this.checked = false)">""")
    with fails("VALUE_REFUSED"):
        tab.fill("#a", "text")
    with fails("VALUE_REFUSED"):
        tab.check("#b")


def test_a_value_that_the_page_discards_in_a_frame_that_comes_late_is_an_error(page):
    tab = page("""<input oninput="requestAnimationFrame(() => this.value = '')" type=date>""")
    # Chrome draws nothing while a view transition waits for its callback.
    tab.evaluate("""() => new Promise((paused) => document.startViewTransition(() => {
        paused();
        return new Promise((resume) => setTimeout(resume, 800));
    }))""")
    with fails("VALUE_REFUSED"):
        tab.fill("input", "2027-01-31")


@pytest.mark.parametrize("editor", EDITORS)
def test_an_editor_ends_up_with_the_text(page, editor):
    tab = page(EDITORS[editor])
    for text in ["if (a) {\n  b();\n}", "short", ""]:
        tab.fill("#editor", text)
        eventually(lambda text=text: tab.evaluate("read()") == text)
    tab.type("#editor", "typed")
    eventually(lambda: tab.evaluate("read()") == "typed")


def test_a_mask_may_reformat_but_not_drop_the_text(page):
    tab = page("""<script src=/npm/imask/dist/imask.js></script><input id=phone><script>
        mask = IMask(phone, {mask: "+1 (000) 000-0000", lazy: false})</script>""")
    assert tab.fill("#phone", "5550001234").value == "+1 (555) 000-1234"
    assert tab.evaluate("mask.unmaskedValue") == "5550001234"
    tab.fill("#phone", "")
    assert tab.evaluate("mask.unmaskedValue") == ""
    with fails("VALUE_REFUSED"):
        tab.fill("#phone", "call me")


def test_a_field_that_takes_one_key_at_a_time_is_typed_into(page):
    tab = page("""<input id=field><script>held = "";
        field.onkeydown = (e) => { if (e.key.length === 1 && !e.ctrlKey) held += e.key };
        field.oninput = () => field.value = held</script>""")
    tab.fill("#field", "abc")
    assert tab.evaluate("held") == "abc"


@pytest.mark.parametrize("action", ["fill", "type"])
@pytest.mark.parametrize("advance", ["input", "keyup"])
def test_a_code_with_a_box_per_digit_is_spread_over_them(page, action, advance):
    tab = page(f"""<div>{"<input maxlength=1>" * 6}</div><script>
        addEventListener("{advance}", (e) => e.target.value && e.target.nextSibling?.focus())</script>""")
    getattr(tab, action)("input >> nth=0", "482913")
    assert tab.evaluate("[...document.querySelectorAll('input')].map((el) => el.value)") == [
        *"482913"
    ]


@pytest.mark.parametrize(
    ("html", "text", "reason", "words"),
    [
        ("<input readonly value=old>", "new", "NOT_POSSIBLE", "read-only"),
        ("<input disabled value=old>", "new", "TIMEOUT", "disabled"),
        ("<input maxlength=3 value=old>", "longer", "VALUE_REFUSED", "at most 3"),
        ("<input type=number value=1>", "many", "VALUE_REFUSED", "number"),
        ("<input type=date value=2020-01-01>", "31/01/2027", "VALUE_REFUSED", "2027-01-31"),
        ("<input type=range value=1>", "500", "VALUE_REFUSED", "range"),
        ("<input type=checkbox>", "on", "NOT_POSSIBLE", "use check"),
    ],
)
def test_a_fill_that_cannot_work_says_why_and_changes_nothing(page, html, text, reason, words):
    tab = page(html)
    before = value(tab, "input")
    with fails(reason, words):
        tab.fill("input", text, timeout=RUNS_OUT)
    assert value(tab, "input") == before


def test_a_password_is_in_no_result_and_no_error(page):
    tab = page(
        "<input id=a type=password><input id=b type=password oninput='value = `x${value}`.slice(0, 5)'>"
    )
    assert tab.fill("#a", "hunter22").value == ""
    with fails("VALUE_REFUSED") as caught:
        tab.fill("#b", "hunter22")
    assert "hunt" not in caught.value.message


@pytest.mark.parametrize("action", ["fill", "type"])
def test_text_never_goes_to_a_field_that_steals_the_focus(page, action):
    tab = page("<input id=mine onfocus='thief.focus()'><input id=thief>")
    with fails("TIMEOUT", "thief"):
        getattr(tab, action)("#mine", "secret", timeout=RUNS_OUT)
    assert value(tab, "#thief") == ""


def test_typing_takes_the_focus_back_from_a_thief(page):
    tab = page("<input id=mine oninput='value.length % 3 || thief.focus()'><input id=thief>")
    tab.type("#mine", "abcdefgh")
    assert (value(tab, "#mine"), value(tab, "#thief")) == ("abcdefgh", "")


def test_typing_sends_real_keys_and_appends(page):
    tab = page(KEY_LOG + "<input type=email value=x>")
    tab.type("input", "aB1?")
    assert value(tab, "input") == "xaB1?"
    assert tab.evaluate("log") == [
        ["a", "KeyA", 65, False, True],
        ["B", "KeyB", 66, True, True],
        ["1", "Digit1", 49, False, True],
        ["?", "Slash", 191, True, True],
    ]


def test_emoji_cjk_and_long_texts_arrive_whole(page):
    text = "é 日本語 😀 👩‍👩‍👧\n" + "long " * 60
    tab = page("<textarea></textarea>")
    tab.type("textarea", text)
    assert value(tab, "textarea") == text


def test_enter_submits_and_select_all_selects(page, site):
    site.route("/found", "<title>Found</title>")
    tab = page("<form action=/found><input name=q value=old></form>")
    tab.press_key("Control+a", selector="input")
    tab.type(text="new")
    assert tab.press_key("Enter").effects.navigation == site.url("/found?q=new")
    with fails("INVALID_REQUEST", "no key"):
        tab.press_key("Entre")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_text_and_keys_reach_a_shadow_root_in_a_frame(page, site, host):
    inner = """<div id=host></div><script>const root = host.attachShadow({mode: "closed"});
        root.innerHTML = "<label>Name <input></label>"; field = root.querySelector("input")</script>"""
    tab = page(f"<input id=top><iframe src='{site.cross(site.page(inner), host)}'></iframe>")
    for _ in range(3):
        tab.fill("iframe >> label=Name", "ab")
        tab.type("#top", "t")
        tab.type("iframe >> label=Name", "cd")
        tab.press_key("Backspace")
        assert tab.evaluate("field.value", frame="iframe") == "abc"
    assert value(tab, "#top") == "ttt"


def test_a_checkbox_hidden_behind_its_label_is_checked(page):
    tab = page("""<label><input id=a type=checkbox hidden> I accept the
        <a href=/terms>terms and conditions of this site</a> too</label>
        <input id=b type=radio style='opacity: 0; position: absolute; left: -99px'><label for=b>B</label>
        <div id=c role=switch aria-checked=false onclick="ariaChecked = 'true'">C</div>""")
    for selector in ["#a", "#b", "#c"]:
        assert not tab.check(selector).effects.navigation
    assert tab.evaluate("[a.checked, b.checked, c.ariaChecked]") == [True, True, "true"]
    with fails("NOT_POSSIBLE", "radio"):
        tab.uncheck("#b")


def test_options_are_chosen_in_selects_and_in_widgets(page):
    tab = page("""<select multiple><option value=1>One<option>Two<option disabled>Three</select>
        <button role=combobox aria-expanded=false onclick="list.hidden = false">Pick</button>
        <ul id=list role=listbox hidden onclick="window.picked = event.target.textContent">
        <li role=option>Red</li><li role=option>Dark red</li></ul>""")
    assert list(tab.select_option("select", ["One", "Two"]).values) == ["1", "Two"]
    with fails("TIMEOUT", "no option", '"One"'):
        tab.select_option("select", ["Four"], timeout=RUNS_OUT)
    tab.select_option("button", ["Red"])
    assert tab.evaluate("picked") == "Red"


def test_a_change_that_opens_a_dialog_or_navigates_reports_it(page, site):
    url = site.page("<title>Next</title>")
    tab = page(f"""<input oninput="alert('Typed')">
        <select onchange="location.href = '{url}'"><option>a<option>b</select>""")
    assert tab.fill("input", "x").effects.dialog.message == "Typed"
    tab.dialog(accept=True)
    assert tab.select_option("select", ["b"]).effects.navigation == url


UPLOADS = {
    "a hidden input": "<input id=go type=file hidden onchange='take(files)'>",
    "a label": "<label id=go>Pick<input type=file hidden onchange='take(files)'></label>",
    "a chooser": """<button id=go onclick="const input = document.createElement('input');
        input.type = 'file'; input.onchange = () => take(input.files); input.click()">Pick</button>""",
    "a drop zone": """<div id=go ondragover="event.preventDefault()"
        ondrop="event.preventDefault(); take(event.dataTransfer.files)">Drop here</div>""",
}
TAKE = (
    "<script>take = ([file]) => window.got = file.text().then((text) => [file.name, text])</script>"
)


@pytest.mark.parametrize("kind", UPLOADS)
def test_an_upload_reaches_the_page_and_a_cross_site_frame(page, site, tmp_path, kind):
    (tmp_path / "from disk.txt").write_text("one")
    html = TAKE + UPLOADS[kind]
    tab = page(f"{html}<iframe src='{site.cross(site.page(html))}'></iframe>")
    tab.upload("#go", [str(tmp_path / "from disk.txt")])
    assert tab.evaluate("got") == ["from disk.txt", "one"]
    tab.upload("iframe >> #go", files=[{"name": "../sent.txt", "data": b"two"}])
    assert tab.evaluate("got", frame="iframe") == [".._sent.txt", "two"]


def test_an_upload_that_nothing_takes_is_an_error(page, browser):
    tab = page("<input type=file><p>Text</p>")
    before = {it.tab_id for it in browser.tabs()}
    with fails("INVALID_REQUEST", "/missing.txt"):
        tab.upload("input", ["/missing.txt"])
    with fails("NOT_POSSIBLE", "does not accept"):
        tab.upload("p", files=[{"name": "a.txt", "data": b"a"}])
    assert {it.tab_id for it in browser.tabs()} <= before


def test_a_text_of_many_lines_arrives_with_a_trusted_input(page):
    tab = page("<textarea oninput='window.got = event.isTrusted && value'>old</textarea>")
    for text in ["line\n" * 5000, "line\n" * 5000 + "😀"]:
        tab.fill("textarea", text)
        assert tab.evaluate("got") == text


def test_a_frame_that_is_an_editor_is_filled(page):
    tab = page("<iframe srcdoc='<p>old' onload=\"contentDocument.designMode = 'on'\"></iframe>")
    tab.fill("iframe", "new")
    assert tab.evaluate("frames[0].document.body.innerText") == "new"


def test_keys_that_are_held_up_for_seconds_after_the_focus_are_still_guarded(page, site):
    site.route("/slow", lambda _: str(site.closing.wait(6)))
    inner = site.cross(
        site.page("""<input id=a onfocus="onfocus = null; parent.postMessage('', '*')"
            oninput="oninput = null; b.focus()"><input id=b>""")
    )
    tab = page(f"""<iframe src='{inner}'></iframe><script>onmessage = () => {{
        const ask = new XMLHttpRequest(); ask.open("GET", "/slow", false); ask.send() }}</script>""")
    tab.type("iframe >> #a", "abc")
    assert tab.evaluate("[a.value, b.value]", frame="iframe") == ["abc", ""]
