"""Builds a bundle, and installs it in a bare Debian 12 root that has no network."""

import hashlib
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from simulator.simulation import Simulation
from wrackline.spectra.profile import save_profile

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(not shutil.which("debootstrap") or os.geteuid() != 0, reason="needs debootstrap, and root"),
]

SYSTEMD = Path(__file__).parents[2] / "systemd"
STATE = "var/lib/wrackline"
NEWER = "99.0"
# Starts the unit's own command as its user, and stands in for systemd's end of the notify socket.
SUPERVISOR = """
import re, socket, subprocess
unit = open("/usr/local/lib/systemd/system/wrackline.service").read()
listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
listener.bind("\\0notify")
listener.settimeout(120)
environment = {"NOTIFY_SOCKET": "@notify", "WATCHDOG_USEC": "10000000"}
command = re.search("^ExecStart=(.*)", unit, re.M)[1].split()
service = subprocess.Popen(command, user="wrackline", group="wrackline", umask=0o007, env=environment)
heard = ""
while "READY=1" not in heard or heard.count("WATCHDOG=1") < 2 or "STATUS=" not in heard:
    heard += listener.recv(4096).decode()
print(subprocess.run("runuser -u pilot -- wrackline doctor".split(), stdout=subprocess.PIPE, text=True).stdout)
service.terminate()
raise SystemExit(service.wait())
"""


def run(*command, fails=False, **options):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert (result.returncode != 0) == fails, result.stdout[-4000:]
    return result.stdout


class Board:
    def __init__(self, root):
        self.root = root

    def __call__(self, script, **options):
        """Its mounts, processes and network are its own, and end with it."""
        isolated = ["unshare", "--net", "--pid", "--fork", f"--mount-proc={self.root}/proc", "chroot", self.root]
        environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "LANG": "C.UTF-8", "SUDO_USER": "pilot"}
        return run(shutil.which(isolated[0]), *isolated[1:], "sh", "-ec", script, env=environment, **options)

    def state(self):
        files = (path for path in (self.root / STATE).rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_uid, path.stat().st_mode) for path in files}


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    root = tmp_path_factory.mktemp("board")
    root.chmod(0o755)
    mirror = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Codename: bookworm").split()[
        0
    ]
    run("unshare", "--mount", "debootstrap", "--variant=minbase", "--include=systemd", "bookworm", root, mirror)
    run(SYSTEMD / "bundle.sh", root / "media/my bundle", env=os.environ | {"PYTHON": sys.executable})
    board = Board(root)
    board("useradd --create-home pilot; bash '/media/my bundle/install.sh'")
    yield board
    shutil.rmtree(root)


def next_release(board, name, edit=lambda path, content: content):
    """A copy of the bundle whose wrackline has a higher version."""
    bundle = board.root / "media" / name
    shutil.copytree(board.root / "media/my bundle", bundle, copy_function=os.link)
    [old] = bundle.glob("wheels/wrackline-*.whl")
    version = old.name.split("-")[1]
    with zipfile.ZipFile(old) as source, zipfile.ZipFile(old.with_name(old.name.replace(version, NEWER)), "w") as wheel:
        for path in source.namelist():
            content = source.read(path)
            if ".dist-info/" in path:
                content = content.replace(version.encode(), NEWER.encode())
            wheel.writestr(path.replace(version, NEWER), edit(path, content))
    old.unlink()
    (bundle / "SHA256SUMS").unlink()
    files = sorted(path for path in bundle.rglob("*") if path.is_file())
    sums = (f"{hashlib.sha256(path.read_bytes()).hexdigest()}  ./{path.relative_to(bundle)}\n" for path in files)
    (bundle / "SHA256SUMS").write_text("".join(sums))
    return f"bash /media/{name}/install.sh"


def test_the_service_is_installed_and_enabled(board):
    assert board("systemctl is-enabled wrackline").strip() == "enabled"
    board("systemd-analyze verify --recursive-errors=no wrackline.service")
    assert board(f"stat -c '%U %a' /{STATE} /{STATE}/link.key").split() == ["wrackline", "2770", "wrackline", "600"]
    assert {"wrackline", "dialout", "video"} <= set(board("groups pilot").split())
    assert "net.core.rmem_max" in board("cat /usr/local/lib/sysctl.d/*")


def test_udev_accepts_the_rules(board):
    """It reads every rule before it finds that there is no such device."""
    lines = [line for line in board("udevadm test /sys/none", fails=True).splitlines() if "wrackline" in line]
    assert lines == ["Reading rules file: /usr/local/lib/udev/rules.d/90-wrackline.rules"]


def test_an_operator_deploys_and_the_service_starts_without_its_devices(board):
    save_profile(Simulation().profile, board.root / "media/camera.npz")
    board("chmod 644 /media/camera.npz; umask 077; runuser -u pilot -- wrackline deploy /media/camera.npz")
    board(f"sed -i 's/^address = .*/address = \"none\"/' /{STATE}/settings.toml")
    doctor = board("python3 -", input=SUPERVISOR)
    assert "Running, at 0 lines a second" in doctor
    assert "NOT READY" in doctor


def test_a_damaged_bundle_or_a_broken_release_changes_nothing(board):
    before = board("readlink /opt/wrackline/current")
    install = next_release(board, "broken", lambda path, content: b"(" if path == "payload/state.py" else content)
    assert "does not load" in board(install, fails=True)
    next((board.root / "media/broken/wheels").glob("wrackline-*")).write_bytes(b"cut short")
    assert "is damaged; copy the bundle again" in board(install, fails=True)
    assert board("readlink /opt/wrackline/current") == before


def test_upgrading_and_going_back_keep_settings_and_flights(board):
    board(
        f"cd /{STATE}; echo '# mine' >> settings.toml; mkdir flights/flight-0001; date > flights/flight-0001/lines.bil"
    )
    before, first = board.state(), board("wrackline --version")
    board(next_release(board, "newer"))
    assert NEWER in board("wrackline --version")
    for _ in range(2):
        board("bash '/media/my bundle/install.sh'")
        assert board("wrackline --version") == first
    assert board.state() == before
    assert len(list((board.root / "opt/wrackline/releases").iterdir())) == 2
