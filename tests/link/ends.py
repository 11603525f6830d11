"""One end of the link as a process to kill: `drone FOLDER ADDRESS FIRST STOP` or `ground FILE ADDRESS`."""

import sys
import threading
from pathlib import Path

from groundstation.receiver import Receiver
from groundstation.store import Store
from payload.uplink.uplink import Uplink
from tests.link.field import FLIGHT, KEY, make_alert, wait_for
from wrackline.link.settings import link_settings

if __name__ == "__main__":
    end, path, address, *numbers = sys.argv[1:]
    if end == "ground":
        with Receiver(Store(Path(path)), [link_settings(address)], [KEY]):
            print("listening", flush=True)
            threading.Event().wait()
    with Uplink(link_settings(address, bytes_per_s=20_000), KEY, "gull", Path(path)) as uplink:
        for revision in (0, 1):
            for number in range(*map(int, numbers)):
                uplink.send_alert(FLIGHT, make_alert(number, revision))
            wait_for(lambda: not uplink.status.unsaved)
        print("saved", flush=True)
        wait_for(lambda: not uplink.status.waiting, 600)
