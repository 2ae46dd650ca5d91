"""`tabwire setup`: connecting a browser that tabwire did not start, updating that and undoing it."""

import json
import re
import shlex
import shutil
from pathlib import Path

from harness import BINARY, ROOT, MakeRig, Rig, eventually
from harness.person import start_chromium

FOLDERS = [
    "BraveSoftware/Brave-Browser",
    "chromium",
    "google-chrome",
    "microsoft-edge",
    "opera",
    "vivaldi",
]


def manifests(folder: Path) -> list[Path]:
    return sorted(folder.rglob("NativeMessagingHosts/tabwire.host.json"))


def set_up(rig: Rig, *options: str, **env: str) -> str:
    return rig.cli(
        "setup", "--no-wait", "--user-data-dir", "data", *options, check=True, **env
    ).stdout


def test_a_browser_started_by_hand_connects_and_the_printed_lines_work(rig: MakeRig) -> None:
    own = rig()
    downloaded = shutil.copy(BINARY, own.folder / "downloaded")
    setup = own.spawn(downloaded, "setup", "--user-data-dir", "data")
    setup.expect("Waiting for the extension")
    assert not own.service_pid
    assert str(own.home / "extension") in setup.output
    Path(downloaded).unlink()

    start_chromium(own, own.folder / "data", own.home / "extension")
    setup.expect("Connected: .*Chromium")
    assert setup.wait() == 0
    lines = setup.expect(r"first event.*\n((?:  .*\n)+)")[1]
    output = own.run("env", "-u", "TABWIRE_HOME", "bash", "-ec", lines).stdout
    assert "Runtime.consoleAPICalled" in output
    assert not (own.folder / ".tabwire").exists()


def test_an_update_replaces_the_service_and_asks_for_a_reload_only_when_due(rig: MakeRig) -> None:
    own = rig()
    set_up(own)
    start_chromium(own, own.folder / "data", own.home / "extension")
    old = eventually(lambda: own.service_pid)
    assert "Reload" not in set_up(own)
    assert own.service_pid == old

    newer = own.folder / "newer"
    newer.write_bytes(BINARY.read_bytes() + b"another build")
    newer.chmod(0o755)
    (own.home / "extension/worker.js").write_text("// an older worker")
    output = own.run(newer, "setup", "--user-data-dir", "data").stdout
    assert "press Reload" in output
    assert "Connected" in output
    assert own.service_pid not in (0, old)


def test_after_stop_the_browser_leaves_the_service_stopped_until_setup(rig: MakeRig) -> None:
    own = rig()
    set_up(own)
    own.stop()
    [manifest] = manifests(own.folder)
    host = json.loads(manifest.read_text())
    # With no service, a host gives up after a while.
    assert own.run(host["path"], host["allowed_origins"][0], check=False).returncode != 0
    assert not own.service_pid

    set_up(own)
    own.run(host["path"], host["allowed_origins"][0], TABWIRE_HOME=str(own.folder / "stale"))
    assert own.service_pid


def test_every_browser_that_is_found_is_registered_and_sandboxed_ones_are_named(
    rig: MakeRig,
) -> None:
    own = rig()
    for folder in [f".config/{name}" for name in FOLDERS]:
        (own.folder / folder).mkdir(parents=True)
    (own.folder / "snap/chromium").mkdir(parents=True)
    (own.folder / ".var/app/com.brave.Browser").mkdir(parents=True)
    output = own.cli("setup", "--no-wait").stdout
    found = [
        str(path.parents[1].relative_to(own.folder / ".config")) for path in manifests(own.folder)
    ]
    assert found == FOLDERS
    assert "Skipped Chromium (Snap)" in output
    assert "Skipped Brave (Flatpak)" in output


def test_with_no_browser_setup_says_what_to_do(rig: MakeRig) -> None:
    done = rig().cli("setup", check=False, PATH="/nonexistent")
    assert done.returncode == 1
    assert "--user-data-dir" in done.stderr


def test_the_extension_is_written_with_what_it_runs_and_nothing_else(rig: MakeRig) -> None:
    own = rig()
    set_up(own)
    written, source = (
        {path.relative_to(folder) for path in folder.rglob("*.*")}
        for folder in (own.home / "extension", ROOT / "extension")
    )
    (script,) = written - source
    assert script.parent.name == "page-script"
    assert written - {script} == {
        path for path in source if not re.search(r"\.(ts|md)$|tsconfig", path.name)
    }


def test_the_agents_settings_survive_an_awkward_home(rig: MakeRig) -> None:
    own = rig()
    home = own.folder / "it's a $home"
    output = set_up(own, TABWIRE_HOME=str(home))
    server = [str(home / "installed-host/tabwire"), "mcp"]
    for line in re.findall(r"(?:claude|codex) mcp add .*", output):
        assert shlex.split(line)[-5:] == ["--env", f"TABWIRE_HOME={home}", "--", *server]
    assert output.count(" mcp add ") == 2
    [opencode] = re.findall(r"opencode.json: (.*)", output)
    settings = json.loads(opencode)["mcp"]["tabwire"]
    assert (settings["command"], settings["environment"]) == (server, {"TABWIRE_HOME": str(home)})


def test_undo_removes_what_setup_installed_and_keeps_the_rest(rig: MakeRig) -> None:
    own = rig()
    set_up(own)
    assert not list(own.folder.rglob("SKILL.md"))
    set_up(own, "--skill")
    skill = (ROOT / "clients/mcp/SKILL.md").read_text()
    assert [path.read_text() for path in own.folder.rglob("SKILL.md")] == [skill, skill]
    token, service = own.token, own.serve()

    own.cli("setup", "--undo")
    assert service.wait() == 0
    assert not manifests(own.folder)
    assert not list(own.folder.rglob("SKILL.md"))
    assert not list(own.home.rglob("manifest.json")) + list(own.home.rglob("tabwire"))
    assert own.token == token
    assert "Nothing is set up" in own.cli("setup", "--undo").stdout


def test_undo_leaves_a_manifest_that_another_home_has_taken_over(rig: MakeRig) -> None:
    own = rig()
    set_up(own)
    set_up(own, TABWIRE_HOME=str(own.folder / "other"))
    own.cli("setup", "--undo")
    assert manifests(own.folder)
