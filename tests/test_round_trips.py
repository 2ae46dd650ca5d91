"""How often a warm action waits for the browser. Unlike a time, that is the same on any machine."""

from collections.abc import Callable, Iterator
from contextlib import closing

import pytest

from harness import Rig, Site, eventually
from harness.palette import Example
from tabwire import Browser, step

pytestmark = pytest.mark.same_tab

MOST = {
    "evaluate": 1,
    "snapshot": 1,
    "find": 1,
    "inspect": 1,
    "read_text": 1,
    "get_html": 1,
    "extract": 1,
    "click": 1,
    "hover": 1,
    "scroll": 1,
    "focus": 1,
    "fill": 1,
    "type": 1,
    "press_key": 1,
    "select_option": 1,
    "check": 3,
    "navigate": 3,
    "reload": 3,
    "back": 4,
    "forward": 4,
}


@pytest.fixture(scope="module")
def browser(display: str) -> Iterator[Browser]:
    """A rig of this file's own, since the counter is that of the whole service."""
    with closing(Rig(display)) as rig:
        rig.launch()
        yield rig.connect()


def round_trips(
    tab: Browser, act: Callable[[], object], set_up: Callable[[], object] = lambda: None
) -> int:
    set_up()
    before = tab.status().counters["round_trips"]
    act()
    return tab.status().counters["round_trips"] - before


def fewest(tab: Browser, act: Callable[[], object]) -> int:
    """Of five runs: the first is cold, and any may coincide with the tab's upkeep."""
    return min(round_trips(tab, act) for _ in range(5))


@pytest.mark.parametrize("name", MOST)
def test_a_warm_action_keeps_to_its_round_trips(tab: Browser, site: Site, name: str) -> None:
    example = Example(tab, site, name)
    # By design, an action asks the page again when a busy machine holds its answer up.
    eventually(lambda: 0 < round_trips(tab, example.act, example.set_up) <= MOST[name])


def test_a_raw_command_is_one_round_trip(tab: Browser, site: Site) -> None:
    tab.navigate(site.url("palette.html"))
    assert fewest(tab, lambda: tab.command("Page.getLayoutMetrics")) == 1


@pytest.mark.parametrize("script", ["({ a: [1] })", "() => window.history", "[...'ab'].reverse()"])
def test_an_object_that_a_script_builds_is_one_round_trip(tab: Browser, script: str) -> None:
    assert fewest(tab, lambda: tab.evaluate(script)) == 1


def test_typing_takes_no_more_round_trips_for_more_keys(tab: Browser, site: Site) -> None:
    tab.navigate(site.url("palette.html"))
    assert fewest(tab, lambda: tab.type("#notes", "many keys " * 4)) == MOST["type"]


def test_a_run_merges_the_round_trips_of_its_fills_and_choices(tab: Browser, site: Site) -> None:
    tab.navigate(site.url("palette.html"))
    steps = [step.fill("#notes", f"answer {n}") for n in range(8)]
    steps += [step.select_option("#plan", ["Team"]), step.click("text=Save"), step.read_text("h1")]
    most = MOST["fill"] + MOST["click"] + MOST["read_text"]
    # By design, merging stops after a fill that the machine held up for 50 ms.
    eventually(lambda: 0 < round_trips(tab, lambda: tab.run(steps)) <= most)
