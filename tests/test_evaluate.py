"""Scripts and raw commands."""

import json

import pytest

from harness import RUNS_OUT, eventually, fails

pytestmark = pytest.mark.same_tab


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 1", 2),
        ("undefined", None),
        ("null", None),
        ("NaN", None),
        ("2n ** 40n", 2**40),
        ("'half \\ud83d'", "half \ufffd"),
        ("['half \\ud83d', '\\n\\x01\"\\\\']", ["half \ufffd", '\n\x01"\\']),
        ("{a: null, b: [1, undefined]}", {"a": None, "b": [1, None]}),
        ("Promise.resolve({a: 1})", {"a": 1}),
        ("await Promise.resolve(3)", 3),
        ("const later = Promise.resolve(4); later", 4),
        ("() => 5", 5),
        ("() => 5;", 5),
        ("(() => 5)", 5),
        ("() => ';'; // Done.", ";"),
        ("(function named() { return 5 })", 5),
        ("(function again() { if (window.ran) throw 1; ran = true; return again })()", None),
        ("// Five.\n() => 5 // Or so.", 5),
        ("async function () { return 6 }", 6),
        ("(function () { const a = 6; return a });", 6),
        ("{ let a = 7; a }", 7),
        ("window.a = [8].map(a => a); a", [8]),
        ("[await Promise.resolve(9)]", [9]),
        ("[this === window]", [True]),
        ("window.f = () => { throw 1 }", None),
        ("new Date(0)", "1970-01-01T00:00:00.000Z"),
        ("new Set([1])", [1]),
        ("(() => { const a = {}; a.a = a; return a })()", {"a": "[Circular]"}),
        ("new Promise(requestAnimationFrame).then(() => 'drawn')", "drawn"),
    ],
)
def test_evaluate_returns_the_value(page, expression, value):
    assert page("").evaluate(expression) == value


@pytest.mark.parametrize(
    "declaration",
    [
        "function made() { throw 1 }",
        "/* A helper. */ async function* made() {}",
        "class made {}",
        "let [made] = [() => 1]",
        "var made = () => { throw 1 }",
        "eval('function made() {}')",
    ],
)
def test_what_a_script_declares_is_there_for_the_next(page, declaration):
    tab = page("")
    tab.evaluate(declaration)
    assert tab.evaluate("[typeof made]") == ["function"]


@pytest.mark.parametrize(
    "failure",
    ["JSON.parse('{')", "eval('a b')", "await Promise.reject(new SyntaxError())"],
)
def test_a_script_that_throws_a_syntax_error_runs_once(page, failure):
    tab = page("<script>runs = 0; Error.stackTraceLimit = 0</script>")
    with fails("SCRIPT_EXCEPTION", "SyntaxError"):
        tab.evaluate(f"[runs++, {failure}]")
    assert tab.evaluate("runs") == 1


@pytest.mark.parametrize("script", ["el => (", "missing", "el => el.x.y"])
def test_a_script_that_fails_leaves_nothing_of_its_element_on_the_window(page, script):
    tab = page("<p>Text</p>")
    names = tab.evaluate("Object.getOwnPropertyNames(window)")
    with fails("SCRIPT_EXCEPTION"):
        tab.evaluate(script, selector="p")
    assert tab.evaluate("Object.getOwnPropertyNames(window)") == names


def test_objects_arrive_under_a_strict_content_security_policy(page):
    policy = "default-src 'none'; require-trusted-types-for 'script'"
    tab = page(f'<meta http-equiv=Content-Security-Policy content="{policy}"><p>Text</p>')
    assert tab.evaluate("(el, n) => [el.textContent, n]", selector="p", args=[1]) == ["Text", 1]


def test_results_keep_their_key_order_on_a_page_that_replaced_json(page):
    tab = page("<script>JSON.stringify = () => 'no'; Array.prototype.toJSON = () => 'no'</script>")
    result = tab.act({"evaluate": {"expression": "({z: [1], a: null})", "as_json": True}})
    assert list(result.value.items()) == [("z", [1]), ("a", None)]


def test_text_inside_a_result_keeps_every_character(page):
    texts = ["", '"', "\\", 'a"b\\c\nd', "".join(map(chr, range(200))) + "😀\u2028"]
    assert page("").evaluate(f"({json.dumps({text: [text] for text in texts})})") == {
        text: [text] for text in texts
    }


def test_deep_and_large_results_arrive_whole(page):
    tab = page("")
    deep = tab.evaluate("Array(300).fill().reduce((inner) => [inner], 1)")
    assert json.dumps(deep) == "[" * 300 + "1" + "]" * 300
    assert tab.evaluate("'é'.repeat(5e6)") == "é" * 5_000_000


def test_an_endless_iterator_is_an_error_and_the_tab_lives(page):
    tab = page("")
    with fails("SCRIPT_EXCEPTION", "64 MiB"):
        tab.evaluate("(function* () { while (true) yield 1 })()")
    assert tab.evaluate("1") == 1


def test_a_function_gets_its_element_and_arguments_as_data(page, site):
    frame = site.cross(site.page("<p id=inner>In</p><script>where = 'frame'; Symbol = {}</script>"))
    tab = page(f"<iframe src='{frame}'></iframe>")
    args = ["'); throw 1; //", {"a": None}]
    script = "(el, text, data) => [where, el.id, text, data]"
    assert tab.evaluate(script, selector="iframe >> p", args=args) == ["frame", "inner", *args]
    assert tab.evaluate("where", frame="iframe") == "frame"
    assert "tabwire" not in tab.evaluate("Reflect.ownKeys(window).join()", frame="iframe")
    with fails("INVALID_REQUEST", "must be a function"):
        tab.evaluate("1", args=args)


def test_an_exception_is_an_error_with_its_message(page):
    tab = page("")
    with fails("SCRIPT_EXCEPTION", "TypeError: nope"):
        tab.evaluate("Promise.reject(new TypeError('nope'))")
    with fails("SCRIPT_EXCEPTION", "<anonymous>:2:3"):
        tab.evaluate("() => {\n  nothing();\n}")
    with fails("SCRIPT_EXCEPTION", "SyntaxError: Unexpected identifier 'b'"):
        tab.evaluate("[a b]")


@pytest.mark.own_tab
@pytest.mark.parametrize(
    ("script", "selector"),
    [
        ("while (true);", ""),
        ("() => { while (true); }", ""),
        ("el => { while (el); }", "p"),
        ("({ get endless() { while (true); } })", ""),
    ],
)
def test_an_endless_script_is_ended_at_the_deadline(page, script, selector):
    tab = page("<p>Text</p>")
    assert tab.evaluate("el => el.textContent", selector="p") == "Text"
    with fails("TIMEOUT", "did not finish"):
        tab.evaluate(script, selector=selector, timeout=RUNS_OUT)
    assert tab.evaluate("1") == 1


def test_a_command_carries_ten_megabytes_each_way(page):
    text = 'a"é😀\\' * 1_200_000
    params = {"expression": json.dumps(text, ensure_ascii=False)}
    assert len(text.encode()) > 10_000_000
    assert page("").command("Runtime.evaluate", params, timeout=150)["result"]["value"] == text


def test_a_reply_past_the_limit_is_an_error_and_the_link_stays_up(page):
    tab = page("")
    with fails("TOO_LARGE", "64 MiB"):
        tab.command("Runtime.evaluate", {"expression": "'a'.repeat(68e6)"})
    assert tab.evaluate("1") == 1


def test_bad_commands_get_clear_errors(page, browser):
    tab = page("")
    for method in ["Page.nothing", "Nothing.enable"]:
        with fails("UNKNOWN_METHOD", method):
            tab.command(method)
    with fails("INVALID_REQUEST", "expression"):
        tab.command("Runtime.evaluate")
    with fails("INVALID_REQUEST", "method"):
        tab.command("evaluate")
    with fails("TAB_NOT_FOUND", "7"):
        browser.tab(7).command("Page.getLayoutMetrics")
    with fails("NOT_FOUND", "cdp_session"):
        tab.command("Page.getLayoutMetrics", cdp_session="nope")
    assert "cssLayoutViewport" in tab.command("Page.getLayoutMetrics")


def test_parameters_may_be_nested_to_the_limit_and_no_further(page):
    def nested(levels):
        return {"expression": "1", "extra": json.loads("[" * levels + "]" * levels)}

    tab = page("")
    assert tab.command("Runtime.evaluate", nested(511))["result"]["value"] == 1
    with fails("TOO_LARGE", "512"):
        tab.command("Runtime.evaluate", nested(512))


@pytest.mark.own_tab
def test_a_command_reaches_a_cross_site_frame_by_its_session(page, site):
    tab = page("<body>")
    url = site.cross(site.page(""))
    with tab.events("Target.attachedToTarget") as events:
        tab.evaluate(f"document.body.innerHTML = '<iframe src={url}></iframe>'")
        child = next(events).params["sessionId"]
    where = {"expression": "location.href"}
    eventually(
        lambda: tab.command("Runtime.evaluate", where, cdp_session=child)["result"]["value"] == url
    )
