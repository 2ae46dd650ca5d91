"""Many clients at once while everything that can go wrong does. `make soak` runs it at length."""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from harness import eventually
from harness.parts import PARTS
from harness.soak import gauges
from harness.soak.books import Books
from harness.soak.clients import RECOVERY_LIMIT, Client, Crowd
from harness.soak.subscribers import Subscriber
from harness.soak.troubles import Troubles

# Without a length, the run lasts until each trouble has struck.
SECONDS = float(os.environ.get("SOAK_SECONDS", 0))
SEED = int(os.environ.get("SOAK_SEED", 1))
TABS, CLIENTS, PAUSE = (20, 32, 8) if SECONDS else (4, 8, 0)

# The log fills early, so that its growth is not taken for a leak.
CONFIG = 'domain_linger = "1s"\nevent_log_bytes = 1000000'
# What comes and goes with the calls and the tabs of the moment.
SLACK = gauges.Reading(kibibytes=4096, tasks=CLIENTS + TABS, descriptors=CLIENTS)


def strike(troubles, watch):
    """The service is killed in the first quarter only, and watched for the rest of the time."""
    began = time.monotonic()
    troubles.strike(PARTS if SECONDS else ["service"], began + SECONDS / 4, PAUSE)
    watch()
    troubles.strike([part for part in PARTS if part != "service"], began + SECONDS, PAUSE)


def catch_up(client, session, subscribers):
    """The session works again, and its subscribers hear of that."""
    while (click := client.click(session)).outcome != "OK":
        pass
    waiting = [it for it in subscribers if it.follows(session)]
    eventually(lambda: all(click.key in it.keys for it in waiting), RECOVERY_LIMIT)


def print_figures(books, troubles, subscribers, watched):
    asked = Counter(click.outcome for click in books.clicks.values() if click.tab_id)
    print("troubles:", dict(sorted(troubles.done.items())))
    print("clicks:", dict(asked.most_common()), "of which the pages counted", len(books.counted()))
    print("errors of all calls:", dict(books.errors.most_common()))
    print(f"the latest reply came {books.overrun:.2f} s after its timeout")
    for it in subscribers:
        print(
            f"subscriber: {it.events} events, {len(it.gaps)} gaps, {len(it.missed(books))} missed"
        )
    print("each quarter of the last service's life:", *watched.quarters(), sep="\n  ")


@pytest.mark.timeout(SECONDS + 600)
def test_the_promises_hold_under_abuse(rig, site):
    home, books, watched = rig(CONFIG), Books(site), gauges.Gauges()
    crowd = Crowd(books, TABS)
    troubles, began = Troubles(home, crowd, SEED), time.monotonic()
    browser = home.connect(retry_for=RECOVERY_LIMIT)
    fresh = gauges.read(browser)
    subscribers = [Subscriber(browser), Subscriber(browser, 17), Subscriber(browser.session("s0"))]

    with ThreadPoolExecutor(CLIENTS + len(subscribers) + 1) as pool, ExitStack() as ending:
        ending.callback(crowd.done.set)
        for it in subscribers:
            ending.callback(it.close)
        reading = [pool.submit(it.read) for it in subscribers]
        crowd.start(home, pool, CLIENTS, SEED)
        crowd.wait_for(TABS)
        strike(
            troubles, lambda: crowd.threads.append(pool.submit(watched.watch, browser, crowd.done))
        )
        crowd.done.set()
        for thread in crowd.threads:
            thread.result()
        last = Client(crowd, browser, 0, SEED)
        for name in crowd.sessions:
            catch_up(last, name, subscribers)
    for thread in reading:
        thread.result()

    print(f"\nseed {SEED}: {time.monotonic() - began:.0f} s, {CLIENTS} clients, {TABS} tabs")
    print_figures(books, troubles, subscribers, watched)
    faults = [f"{kind}: {case}" for kind, cases in books.faults().items() for case in cases]
    faults += [fault for it in subscribers for fault in it.faults(books)]
    faults += [f"{name} kept growing" for name in watched.growing(SLACK)]
    # A click that was logged and not counted did land: its report to the server was lost.
    unreported = subscribers[0].keys - {report["key"] for report in books.counted()}
    assert not faults, "\n".join([*faults, f"logged, and not counted: {sorted(unreported)}"])
    assert "panicked" not in home.log()

    # With its clients and tabs gone, the service holds no more than it did at the start.
    for name in crowd.sessions:
        browser.session(name).close_session()
    home.disconnect()
    browser = home.connect()
    eventually(lambda: browser.status().counters["calls_in_flight"] == 0, 60)
    eventually(lambda: gauges.read(browser).tasks <= fresh.tasks, 60)
    eventually(lambda: gauges.read(browser).descriptors <= fresh.descriptors)
    print("at the start:", fresh, "\nat rest:", gauges.read(browser))
