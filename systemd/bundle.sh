#!/bin/bash
# Builds a folder that installs wrackline on a Debian 12 board with no network.
# Run it on Debian 12, whose apt and pip settings say where packages come from. It needs no root.
set -euo pipefail

fail() { echo "Error: $*" >&2; exit 1; }
usage() { echo "Usage: $0 FOLDER [amd64|arm64]"; }

case ${1:-} in
  -h | --help) usage; exit ;;
  "" | -*) usage >&2; exit 2 ;;
esac
out=$(realpath -m "$1")
architecture=${2:-amd64}
here=$(dirname "$(realpath "$0")")
python=${PYTHON:-python3}
case $architecture in
  amd64) machine=x86_64 ;;
  arm64) machine=aarch64 ;;
  *) fail "the board's architecture must be amd64 or arm64, not $architecture." ;;
esac
[[ ! -e $out ]] || fail "$out already exists; name a new folder."

mkdir -p "$(dirname "$out")"
scratch=$(mktemp -d)
bundle=$(mktemp -d "$out.partial-XXXXXX")
trap 'rm -rf "$scratch" "$bundle"' EXIT
mkdir -p "$bundle"/{debs,wheels} "$scratch"/{source,lists/partial,archives/partial}

echo "Fetching Debian packages for $architecture"
# shellcheck disable=SC2016  # apt fills these in
apt-get indextargets --format '$(REPO_URI) $(CODENAME)' "Origin: Debian" | sort -u | grep -E ' bookworm(-security|-updates)?$' |
  sed 's|.*|deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] & main|' > "$scratch/sources.list" ||
  fail "apt knows no Debian 12 mirror; run this on Debian 12, after \`apt-get update\`."
# With nothing marked as installed, apt fetches every dependency, so the bundle suits the barest board.
touch "$scratch/status"
apt=(
  apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" -o Acquire::Languages=none
  -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::status="$scratch/status"
  -o Dir::State::lists="$scratch/lists" -o Dir::Cache="$scratch" -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)"
)
"${apt[@]}" update --error-on=any
xargs "${apt[@]}" install --download-only --no-install-recommends < "$here/debian-packages.txt"
for deb in "$scratch"/archives/*.deb; do
  name=$(basename "$deb" | tr % _)
  dpkg-deb --field "$deb"
  printf 'Filename: ./%s\nSize: %s\nSHA256: %s\n\n' "$name" "$(stat -c %s "$deb")" "$(sha256sum < "$deb" | cut -c -64)"
  mv "$deb" "$bundle/debs/$name"
done > "$bundle/debs/Packages"

echo "Fetching Python packages for $machine"
# Built from a copy, so that no stale build/ folder finds its way into the wheel.
cp -r "$here"/../{setup.cfg,pyproject.toml,MANIFEST.in,README.md,LICENSE} \
  "$here"/../{wrackline,payload,groundstation,training,calibration,simulator} "$scratch/source"
"$python" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" "$scratch/source"
platforms=(--platform "manylinux2014_$machine")
for glibc in {17..36}; do platforms+=(--platform "manylinux_2_${glibc}_$machine"); done
"$python" -m pip download --quiet --only-binary :all: --python-version 3.11 "${platforms[@]}" \
  --dest "$bundle/wheels" "$scratch"/wrackline-*.whl

cp "$here"/{install.sh,debian-packages.txt,*.service,*.rules,*.conf} "$bundle"
echo "$architecture" > "$bundle/architecture"
(cd "$bundle" && find . -type f -print0 | sort -z | xargs -0 sha256sum) > "$scratch/SHA256SUMS"
mv "$scratch/SHA256SUMS" "$bundle"
chmod -R a+rX "$bundle"
mv "$bundle" "$out"
echo "Built $out ($(du -sh "$out" | cut -f1)). Copy it to the board, and run there: sudo bash $(basename "$out")/install.sh"
