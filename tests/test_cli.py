"""The command line and the shell, as people and scripts use them."""

import json
import os
import pty
import re
import select
import signal
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from harness import BINARY, MakeRig, Page, Reply, Rig, Site
from tabwire import Browser

pytestmark = pytest.mark.same_tab

Done = subprocess.CompletedProcess[str]
Cli = Callable[..., Done]

FORM = """<title>Form</title><label>Email <input id=email></label>
<button id=send onclick="window.sent = [event.isTrusted, email.value]">Send it</button>"""


@pytest.fixture
def cli(shared: Rig, tab: Browser) -> Cli:
    """Runs the CLI in the test's session."""
    return lambda *args, **options: shared.cli(*args, TABWIRE_SESSION=tab.session_name, **options)


class Terminal:
    """The CLI on a pseudo-terminal."""

    def __init__(self, rig: Rig, *args: str) -> None:
        self._near, far = pty.openpty()
        self._unread = ""
        env = rig.env | {"TERM": "xterm"}
        command = ["setsid", "--ctty", str(BINARY), *args]
        self.process = subprocess.Popen(command, env=env, stdin=far, stdout=far, stderr=far)
        os.close(far)

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._near)

    def type(self, keys: str) -> None:
        os.write(self._near, keys.encode())

    def expect(self, text: str) -> None:
        while text not in self._unread:
            assert select.select([self._near], [], [], 20)[0], f"no {text!r} in {self._unread!r}"
            self._unread += os.read(self._near, 4096).decode(errors="replace")
        self._unread = self._unread.partition(text)[2]

    def enter(self, keys: str) -> None:
        """Types a line once the shell is ready for one."""
        self.expect("\x1b[?2004h")
        self.type(keys + "\r")


def test_a_first_click_works_as_the_skill_says(cli: Cli, site: Site, tab: Browser) -> None:
    assert "title: Form" in cli("navigate", site.page(FORM)).stdout
    found = re.search(r'button "Send it" \[ref=(\w+)\]', cli("snapshot").stdout)
    assert found
    cli("fill", "label=Email", "someone@example.com")
    assert cli("click", f"@{found[1]}").stdout == ""
    assert tab.evaluate("sent") == [True, "someone@example.com"]


def test_output_is_text_for_people_and_json_for_programs(cli: Cli, page: Page) -> None:
    tab = page(FORM)
    assert cli("evaluate", "document.title").stdout == "Form\n"
    reply = json.loads(cli("--json", "evaluate", "[1 + 1, 'a']").stdout)
    assert reply["evaluate"] == {"value": [2, "a"]}
    heading, row = cli("tabs", "--session", tab.session_name).stdout.splitlines()
    assert heading.split()[:3] == ["TAB_ID", "URL", "TITLE"]
    assert row.split()[0] == str(reply["tabId"])
    result = cli("command", "Runtime.evaluate", '{"expression": "6 * 7"}', "--json").stdout
    assert json.loads(result)["result"]["result"]["value"] == 42


@pytest.mark.parametrize(
    ("code", "reason", "words"),
    [
        (2, "INVALID_REQUEST", ["snapshot", "--max-chars", "many"]),
        (2, "INVALID_REQUEST", ["upload", "input", "no-such-file"]),
        (2, "INVALID_REQUEST", ["screenshot", "-o", "no-such-folder/a.png"]),
        (2, "INVALID_REQUEST", ["command", "DOM.getDocument", "{depth: 1}"]),
        (3, "TAB_NOT_FOUND", ["reload", "--tab", "2000000000"]),
        (4, "SCRIPT_EXCEPTION", ["evaluate", "nope()"]),
        (5, "TIMEOUT", ["click", "#absent", "--timeout", "200ms"]),
    ],
)
def test_the_exit_code_tells_the_kind_of_error(
    cli: Cli, page: Page, code: int, reason: str, words: list[str]
) -> None:
    page(FORM)
    done = cli(*words, "--json", check=False)
    assert (done.returncode, json.loads(done.stdout)["reason"]) == (code, reason)
    assert done.stderr.startswith("tabwire: ")


def test_a_page_cannot_send_escapes_to_the_terminal(cli: Cli, page: Page, tmp_path: Path) -> None:
    page("")
    hostile = r"'\x1b]0;x\x07 \x9b2J \r \u202e'"
    done = [
        cli("evaluate", hostile),
        cli("evaluate", hostile, "--json"),
        cli("evaluate", f"throw new Error({hostile})", check=False),
    ]
    assert not any(set(it.stdout + it.stderr) & set("\x1b\x07\x9b\u202e") for it in done)
    cli("evaluate", hostile, "-o", tmp_path / "exact")
    exact = (tmp_path / "exact").read_bytes().decode()
    assert (
        exact == json.loads(done[1].stdout)["evaluate"]["value"] == "\x1b]0;x\x07 \x9b2J \r \u202e"
    )


def test_captures_are_saved_and_replace_nothing_unasked(
    cli: Cli, page: Page, tmp_path: Path
) -> None:
    page(FORM)
    paths = [Path(cli("screenshot", "-o", tmp_path).stdout.strip()) for _ in range(2)]
    assert paths == [tmp_path / "screenshot.png", tmp_path / "screenshot-2.png"]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)
    cli("pdf", "-o", tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_files_go_in_and_out_over_tcp(
    cli: Cli, shared: Rig, page: Page, site: Site, tmp_path: Path
) -> None:
    content = os.urandom(5_000_000)
    site.route("/a.bin", lambda _: Reply(content, headers={"Content-Disposition": "attachment"}))
    tab = page("<input id=file type=file><a href=/a.bin>Get</a>")
    remote = "--address", shared.address, "--token", shared.token
    cli("download", "text=Get", "-o", tmp_path / "né.bin", *remote)
    assert (tmp_path / "né.bin").read_bytes() == content
    cli("upload", "#file", tmp_path / "né.bin", *remote)
    assert tab.evaluate("[file.files[0].name, file.files[0].size]") == ["né.bin", len(content)]


def test_a_token_must_be_right_and_never_leaves_loopback_in_the_clear(shared: Rig) -> None:
    done = shared.cli("tabs", check=False, TABWIRE_ADDRESS=shared.address, TABWIRE_TOKEN="wrong")
    assert done.returncode == 6
    done = shared.cli("tabs", "--address", f"https://{shared.address}", check=False)
    assert (done.returncode, "TABWIRE_CA" in done.stderr) == (2, True)


def test_over_tls_it_checks_the_certificate_and_sends_token_and_session(rig: MakeRig) -> None:
    own = rig()
    seen: dict[str, str | bytes] = {}
    for name in "server", "other":
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        limits = "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        own.run("openssl", *f"{request} {limits} -keyout {name}.key -out {name}.pem".split())

    def list_tabs(request: bytes, context: grpc.ServicerContext) -> bytes:
        seen.update(dict(context.invocation_metadata()))
        return b""

    handler: grpc.RpcMethodHandler[bytes, bytes] = grpc.unary_unary_rpc_method_handler(list_tabs)
    service = grpc.method_handlers_generic_handler(
        "tabwire.v1.BrowserControl", {"ListTabs": handler}
    )
    server = grpc.server(ThreadPoolExecutor(1), [service])
    pair = (own.folder / "server.key").read_bytes(), (own.folder / "server.pem").read_bytes()
    port = server.add_secure_port("127.0.0.1:0", grpc.ssl_server_credentials([pair]))
    server.start()
    try:
        tabs = "tabs", "--address", f"localhost:{port}", "--token", "secret", "--session", "né 1"
        refused = own.cli(*tabs, "--ca", "other.pem", check=False)
        assert (refused.returncode, "certificate" in refused.stderr, seen) == (7, True, {})
        own.cli(*tabs, TABWIRE_CA="server.pem")
        assert (seen["authorization"], seen["tabwire-session"]) == ("Bearer secret", "n%C3%A9%201")
    finally:
        server.stop(0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_steps_file_runs_however_an_editor_saved_it(
    cli: Cli, site: Site, tmp_path: Path, encoding: str
) -> None:
    steps = [
        {"navigate": site.page(FORM)},
        {"action": "fill", "args": {"selector": "#email", "text": "né"}, "timeout": "25s"},
        {"click": {"selector": "#send"}},
        {"evaluate": {"expression": "sent"}},
    ]
    text = json.dumps(steps, indent=2, ensure_ascii=False)
    (tmp_path / "steps.json").write_text(text, encoding, newline="\r\n")
    lines = map(json.loads, cli("run", tmp_path / "steps.json", "--json").stdout.splitlines())
    *_, last = lines
    assert (last["index"], last["result"]["evaluate"]["value"]) == (3, [True, "né"])


def test_a_run_prints_the_steps_that_it_did_and_names_the_one_that_failed(
    cli: Cli, page: Page
) -> None:
    page("")
    steps = '{"evaluate": "6 * 7"}\n{"evaluate": "nope()"}\n{"reload": {}}'
    done = cli("run", stdin=steps, check=False)
    assert (done.returncode, done.stdout) == (4, "0 evaluate\n  42\n")
    assert "step 1" in done.stderr


def test_events_come_a_line_each_and_resume_from_a_cursor(shared: Rig, page: Page) -> None:
    tab = page("")
    command = "events", "Runtime.consoleAPICalled", "--json", "--session", tab.session_name
    watcher = shared.spawn(BINARY, *command)
    cursor = watcher.expect(r"listening after cursor (\S+)\n")[1]
    tab.evaluate(r"console.log('a\nb'), console.log('c')")
    replay = shared.cli(*command, "--after", cursor, "-n", "2").stdout.splitlines()
    events = [json.loads(line)["event"] for line in replay]
    assert [event["params"]["args"][0]["value"] for event in events] == ["a\nb", "c"]


def test_a_closed_pipe_ends_it_quietly(shared: Rig, page: Page) -> None:
    tab = page("<script>setInterval(() => console.log('tick'), 20)</script>")
    for words in "events Runtime.consoleAPICalled", "evaluate '\"x\".repeat(1e6)'":
        line = f"set -o pipefail; tabwire {words} | head -c 1"
        done = shared.run("bash", "-c", line, TABWIRE_SESSION=tab.session_name)
        assert re.fullmatch(r"(listening .*\n)?", done.stderr)


def test_a_long_wait_shows_progress_and_ctrl_c_really_stops_it(shared: Rig, page: Page) -> None:
    tab = page("<button id=late hidden onclick='seen.push(event.button)'>A</button>")
    tab.evaluate("seen = []")
    with Terminal(shared, "click", "#late", "--session", tab.session_name) as terminal:
        terminal.expect("click: waiting")
        terminal.type("\x03")
        assert terminal.process.wait() == -signal.SIGINT
    # Input is queued, so this hover ends after whatever is left of the click.
    tab.hover("html")
    tab.evaluate("late.hidden = false")
    tab.hover("#late")
    assert tab.evaluate("seen") == []


@pytest.mark.own_tab
def test_the_shell_completes_remembers_and_uses_a_tab(
    shared: Rig, site: Site, tab: Browser
) -> None:
    tab.open_tab(first := site.page(FORM))
    tab.open_tab(site.page("<title>Other</title>"))
    with Terminal(shared, "shell", "--session", tab.session_name) as shell:
        shell.enter(f"use {first}")
        shell.enter("fill #email hunter2")
        shell.enter("click #absent")
        shell.expect("click: waiting")
        shell.type("\x03")
        shell.enter("eval\t document.title+email.value")
        shell.expect("Formhunter2")
        shell.enter("exit")
        assert shell.process.wait() == 0
    history = (shared.home / "shell-history").read_text()
    assert "evaluate document.title" in history
    assert "hunter2" not in history


def test_a_shell_script_stops_at_its_first_failure(cli: Cli, page: Page) -> None:
    tab = page(FORM)
    script = '# Send it.\r\nclick role=button[name="Send it"]\r\nclik #send\r\nreload\r\n'
    done = cli("shell", stdin=script, check=False)
    assert (done.returncode, "line 3" in done.stderr) == (2, True)
    assert tab.evaluate("sent") == [True, ""]


def test_it_starts_the_service_and_says_that_there_is_no_browser(rig: MakeRig) -> None:
    own = rig()
    racers = [own.spawn(BINARY, "tabs", "--json") for _ in range(3)]
    assert [racer.wait() for racer in racers] == [7, 7, 7]
    assert all("no browser" in racer.output for racer in racers)
    assert own.service_pid


def test_a_config_that_keeps_the_service_from_starting_is_named(rig: MakeRig) -> None:
    done = rig("timeuot = '5s'").cli("tabs", check=False)
    assert "config.toml" in done.stderr
    assert "timeuot" in done.stderr


def test_help_the_palette_and_completions_need_no_service(rig: MakeRig) -> None:
    own = rig()
    names = [it["name"] for it in json.loads(own.cli("palette", "--json").stdout)["actions"]]
    listed = own.cli("--help").stdout
    assert all(f"\n  {name} " in listed for name in names)
    assert "tabwire fill label=Email" in own.cli("fill", "--help").stdout
    script = "source <(tabwire completions bash); COMP_WORDS=(tabwire screenshot --fu); "
    script += "COMP_CWORD=2; _tabwire tabwire --fu screenshot; echo ${COMPREPLY[@]}"
    assert own.run("bash", "-c", script).stdout == "--full-page\n"
    assert not own.service_pid
