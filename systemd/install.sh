#!/bin/bash
# Installs or upgrades wrackline from the bundle that this file lies in. It needs no network.
# Settings, key, profile, model and flights are kept. Until the last step, the release that was there still runs.
set -euo pipefail
umask 022

fail() { echo "Error: $*" >&2; exit 1; }

(($# == 0)) || { echo "Usage: sudo bash $0"; exit 2; }
cd "$(dirname "$(realpath "$0")")"
home=/opt/wrackline
state=/var/lib/wrackline

[[ -f SHA256SUMS ]] || fail "$PWD is not a bundle; systemd/bundle.sh builds one."
((EUID == 0)) || fail "the installer must run as root."
sha256sum --check --quiet SHA256SUMS || fail "$PWD is damaged; copy the bundle again."
[[ $(dpkg --print-architecture) == "$(< architecture)" ]] ||
  fail "$PWD is for $(< architecture), but this board is $(dpkg --print-architecture)."
grep -qx VERSION_CODENAME=bookworm /etc/os-release || fail "$PWD is for Debian 12, which this board does not run."

mkdir -p "$home/releases"
exec 9> "$home/.lock"
flock --nonblock 9 || fail "another installer is running."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "Installing Debian packages"
ln -s "$PWD/debs" "$scratch/debs"
mkdir -p "$scratch/lists/partial"
echo "deb [trusted=yes] file:$scratch/debs ./" > "$scratch/sources.list"
apt=(
  apt-get -qq -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=-
  -o Dir::State::lists="$scratch/lists" -o Dir::Cache="$scratch" -o APT::Sandbox::User=root
)
"${apt[@]}" update
DEBIAN_FRONTEND=noninteractive xargs "${apt[@]}" install --no-install-recommends --no-remove \
  < debian-packages.txt > "$home/apt.log" 9>&- || fail "apt could not install the packages; see $home/apt.log."

# Only wheels that the bundle lists are installed, in case it was copied over an older one.
mapfile -t wheels < <(grep -o '\./wheels/.*' SHA256SUMS)
version=$(printf '%s\n' "${wheels[@]}" | sed -n 's|^\./wheels/wrackline-\([^-]*\)-.*|\1|p')
release=$home/releases/$version-$(grep -F ./wheels/ SHA256SUMS | sha256sum | cut -c -8)
if [[ ! -e $release/complete ]]; then
  echo "Installing wrackline $version"
  /usr/bin/python3 -m venv --clear "$release"
  "$release/bin/pip" install --quiet --no-index --no-deps --no-compile --disable-pip-version-check "${wheels[@]}"
  ln -s /usr/lib/python3/dist-packages/gi "$release"/lib/python3.11/site-packages/  # PyGObject has no wheel
  # This proves that the board's code loads, and caches its bytecode, which the service may not write.
  "$release/bin/python" -I - << 'PYTHON' || fail "the new release does not load, so it is not used."
import importlib, pkgutil, payload
for module in pkgutil.walk_packages(payload.__path__, "payload."):
    importlib.import_module(module.name)
PYTHON
  sync -f "$release"
  touch "$release/complete"
fi
if [[ -e $state/settings.toml ]]; then
  "$release/bin/python" -I - "$state/settings.toml" << 'PYTHON' || fail "the new release is not used until that is mended."
import pathlib, sys, payload.settings, wrackline.errors
try:
    payload.settings.load_settings(pathlib.Path(sys.argv[1]))
except wrackline.errors.WracklineError as error:
    sys.exit(str(error))
PYTHON
fi

echo "Setting up the service"
install -D -m 644 sysusers.conf /usr/local/lib/sysusers.d/wrackline.conf
install -D -m 644 tmpfiles.conf /usr/local/lib/tmpfiles.d/wrackline.conf
install -D -m 644 sysctl.conf /usr/local/lib/sysctl.d/90-wrackline.conf
install -D -m 644 -t /usr/local/lib/udev/rules.d 90-wrackline.rules
install -D -m 644 -t /usr/local/lib/systemd/system wrackline.service
systemd-sysusers wrackline.conf
systemd-tmpfiles --create wrackline.conf
[[ -e $state/settings.toml ]] || runuser -u wrackline -- "$release/bin/wrackline" init --state "$state"
if [[ ${SUDO_USER:-root} != root ]]; then
  usermod --append --groups wrackline,dialout,video "$SUDO_USER"
fi

if [[ $(readlink "$home/current") != "$release" ]]; then
  [[ ! -e $home/current ]] || ln -sfn "$(readlink "$home/current")" "$home/previous"
  ln -sfn "$release" "$home/next"
  mv -T "$home/next" "$home/current"
fi
ln -sfn "$home/current/bin/wrackline" /usr/local/bin/wrackline
for old in "$home"/releases/*; do
  [[ $old -ef $home/current || $old -ef $home/previous ]] || { rm -f "$old/complete"; rm -rf "$old"; }
done
systemctl --quiet enable wrackline.service
sync -f "$home" /etc "$state"

if [[ -d /run/systemd/system ]]; then  # it is not, in a disk image that is being prepared
  systemctl restart systemd-sysctl.service
  udevadm control --reload
  udevadm trigger --subsystem-match=tty --subsystem-match=usb-serial --subsystem-match=video4linux
  systemctl daemon-reload
  systemctl restart --no-block wrackline.service
fi
echo "wrackline $version is installed, and starts at each boot. Log in again, and run: wrackline doctor"
