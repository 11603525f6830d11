"""Two ways to run the same loop: on threads in real time, or step by step on a simulated clock."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from threadpoolctl import threadpool_limits

from payload.onboard.health import RGB
from payload.onboard.loop import Payload
from payload.onboard.setup import Devices
from payload.onboard.status import Status
from payload.onboard.tending import tenders

STEP_S = 0.04
TICK_S = 0.1
WAIT_S = 0.2  # the longest that a thread waits before it looks up
# Work done in batches costs much less. These waits add to an alert's delay, and to what a power cut loses.
SEARCH_EVERY_S, WRITE_EVERY_S = 0.15, 0.2
CHORES_EVERY_S = 1.0
MAX_STALL_S = 30.0  # well beyond the slowest attempt to open a device
MAX_STOPPING_S = 10.0  # for each stage, so that a dead disk cannot hold up a shutdown


def run_stepped(payload: Payload, devices: Devices, until: Callable[[], bool]) -> None:
    """As fast as it goes, with no drops, and the same every time. The clock must be a simulated one."""

    def catch_up() -> None:
        payload.searcher.drain()
        payload.recorder.work()

    tended = tenders(payload, devices)
    with threadpool_limits(1):
        try:
            while not until():
                payload.clock.sleep(STEP_S)
                for tender in tended:
                    while tender.poll(0):
                        pass
                payload.tick()
                catch_up()
        finally:
            for tender in tended:
                tender.close()
            payload.stop()
            catch_up()


class Worker(threading.Thread):
    """Repeats `step` until it is stopped, and then `finish`es. The thread that watches it raises its failure."""

    def __init__(self, name: str, step: Callable[[], object], finish: Callable[[], object] = lambda: None) -> None:
        super().__init__(name=name, daemon=True)
        self.progress_s = time.monotonic()
        self.failure: Exception | None = None
        self.stopping = threading.Event()
        self._step, self._finish = step, finish

    def run(self) -> None:
        try:
            while not self.stopping.is_set():
                self._step()
                self.progress_s = time.monotonic()
            self._finish()
        except Exception as error:
            self.failure = error


def run_threaded(
    payload: Payload,
    devices: Devices,
    until: Callable[[], bool],
    progressing: Callable[[], None] = lambda: None,
    chores: Sequence[Callable[[Status], None]] = (),
) -> None:
    """In real time. `progressing` is called each tick on which the camera, navigation and search are not stuck.

    A stuck disk or RGB camera does not count, since a restart would cost alerts and cure neither.
    `chores` run once a second on a thread of their own, and may block.
    """
    readers = [Worker(each.name, partial(each.poll, WAIT_S), each.close) for each in tenders(payload, devices)]
    searcher, recorder = _searcher(payload), _recorder(payload)
    housekeeper = Worker("chores", partial(_do_chores, payload, chores))
    workers = [*readers, searcher, recorder, housekeeper]
    vital = [worker for worker in (*readers, searcher) if worker.name != RGB]
    with threadpool_limits(1):  # on a line's small matrices, more threads only take time from acquisition
        for worker in workers:
            worker.start()
        try:
            while not (until() or any(worker.failure for worker in workers)):
                time.sleep(TICK_S)
                payload.tick()
                if all(time.monotonic() - worker.progress_s < MAX_STALL_S for worker in vital):
                    progressing()
        finally:
            housekeeper.stopping.set()
            _stop(readers)
            payload.stop()
            _stop([searcher])
            _stop([recorder, housekeeper])
    if failure := next((worker.failure for worker in workers if worker.failure), None):
        raise failure


def _searcher(payload: Payload) -> Worker:
    def step() -> None:
        due_s = time.monotonic() + SEARCH_EVERY_S
        if not payload.searcher.work():
            time.sleep(max(due_s - time.monotonic(), 0))

    return Worker("searcher", step, payload.searcher.drain)


def _recorder(payload: Payload) -> Worker:
    def step() -> None:
        payload.recorder.work()
        time.sleep(WRITE_EVERY_S)

    return Worker("recorder", step, payload.recorder.finish)


def _do_chores(payload: Payload, chores: Sequence[Callable[[Status], None]]) -> None:
    for chore in chores:
        with suppress(OSError):  # the recorder reports a failing disk
            chore(payload.status())
    time.sleep(CHORES_EVERY_S if chores else WAIT_S)


def _stop(workers: Sequence[Worker]) -> None:
    for worker in workers:
        worker.stopping.set()
    for worker in workers:
        worker.join(MAX_STOPPING_S)
