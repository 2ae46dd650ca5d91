"""Clients that click all the time, in any session, and mend those that they find broken."""

import random
import threading
from concurrent.futures import Executor, Future
from contextlib import suppress

import grpc

import tabwire
from harness.checks import eventually
from harness.rig import Rig
from harness.soak.books import Books, Click
from tabwire import Browser
from tabwire.v1 import input_pb2
from tabwire.v1.action_pb2 import ActionRequest

RECOVERY_LIMIT = 180
_NOT_REACHED = ("no element matches", "waited behind other input")


class Crowd:
    """All the clients.

    Attributes:
        done: Set this to end them.
        threads: Theirs, and any others that must run until then.
    """

    def __init__(self, books: Books, sessions: int) -> None:
        self.books, self.sessions = books, [f"s{number}" for number in range(sessions)]
        self.done = threading.Event()
        self.threads: list[Future[None]] = []
        self._mending = {name: threading.Lock() for name in self.sessions}

    def start(self, rig: Rig, pool: Executor, size: int, seed: int) -> None:
        for row in range(size):
            # Most see each error. A few ride out outages with request ids, and slowly, since the
            # service keeps each outcome for ten minutes, which would pass for a leak.
            has_ids = row % 8 == 0
            browser = rig.connect() if has_ids else rig.connect(retry_for=0).cancellable()
            client = Client(self, browser, row, seed)
            self.threads.append(pool.submit(client.work, 2 if has_ids else 0.1))

    def wait_for(self, clicks: int) -> None:
        """Waits for this many more OK clicks. Raises whatever has ended a thread."""
        wanted = self.books.confirmed + clicks

        def is_over() -> bool:
            for thread in filter(Future.done, self.threads):
                thread.result()
            return self.books.confirmed >= wanted

        eventually(is_over, RECOVERY_LIMIT)

    def mend(self, tab: Browser) -> None:
        """Shows the page again. One client does, since each might open a tab."""
        if (lock := self._mending[tab.session_name]).acquire(blocking=False):
            with suppress(tabwire.Error):
                self.books.call(tab.navigate, self.books.url)
            lock.release()


class Client:
    def __init__(self, crowd: Crowd, browser: Browser, row: int, seed: int) -> None:
        self._crowd, self._books, self._browser = crowd, crowd.books, browser
        self._field, self._dice = f"#row{row}", random.Random(f"{seed} {row}")
        # It stays near what calls take, so that deadlines also pass in the middle of clicks.
        self._timeout = 0.5

    def work(self, longest_pause: float) -> None:
        while not self._crowd.done.wait(self._dice.uniform(0, longest_pause)):
            self.click(self._dice.choice(self._crowd.sessions))

    def click(self, session: str) -> Click:
        """Fills the field with a new key, and clicks the button that then has it."""
        tab, click = self._browser.session(session), self._books.begin(session)
        way = self._dice.choice([self._alone, self._alone, self._in_a_run, self._and_hang_up])
        try:
            filled = self._books.call(tab.fill, self._field, click.key, timeout=self._timeout)
            click.tab_id = filled.tab_id
            click.outcome = way(tab.tab(filled), click.key)
        except tabwire.Error as error:
            click.outcome, click.message = error.reason, error.message
            if error.reason == "TIMEOUT":
                self._timeout = min(self._timeout * 2, 30)
                if any(words in error.message for words in _NOT_REACHED):
                    click.outcome = "NOT_REACHED"
            is_broken = error.reason in ("NO_CURRENT_TAB", "TAB_CRASHED")
            if is_broken or (not click.tab_id and "no element matches" in error.message):
                self._crowd.mend(tab)
        if click.outcome == "OK":
            self._books.confirmed += 1
            self._timeout = max(self._timeout * 0.8, 0.5)
        return click

    def _alone(self, tab: Browser, key: str) -> str:
        self._books.call(tab.click, f"#{key}", timeout=self._timeout)
        return "OK"

    def _in_a_run(self, tab: Browser, key: str) -> str:
        steps = [
            {"fill": {"selector": self._field, "text": key}},
            {"click": {"selector": f"#{key}"}},
        ]
        self._books.call(tab.run, steps, timeout=self._timeout)
        return "OK"

    def _and_hang_up(self, tab: Browser, key: str) -> str:
        request = ActionRequest(tab_id=tab.tab_id, click=input_pb2.Click(selector=f"#{key}"))
        call = tab.stub.Action.future(request)
        try:
            call.result(self._dice.uniform(0, self._timeout / 4))
        except grpc.FutureTimeoutError, grpc.RpcError:
            call.cancel()
            return "CANCELLED"
        return "OK"
