#!/bin/sh
# Brings a fresh clone to the point where it runs: tmux, the dependencies and the build.
set -eu
cd "$(dirname "$0")/.."

if ! command -v tmux >/dev/null; then
  install=
  for candidate in 'apt-get update -q && apt-get install -qy tmux' 'dnf install -y tmux' 'apk add tmux' \
    'pacman -S --noconfirm tmux' 'zypper -n install tmux' 'brew install tmux'; do
    if [ -z "$install" ] && command -v "${candidate%% *}" >/dev/null; then install=$candidate; fi
  done
  if [ -z "$install" ]; then
    echo 'Signalbox needs tmux 3.2 or later. Install it, and run this again.' >&2
    exit 1
  fi
  as_root=
  if [ "$(id -u)" != 0 ] && [ "${install%% *}" != brew ]; then as_root='sudo -n'; fi
  if ! $as_root sh -c "$install" >&2; then
    echo "Signalbox needs tmux. Install it with this, and run this again:" >&2
    echo "  ${as_root:+sudo }sh -c '$install'" >&2
    exit 1
  fi
fi

if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then npm ci --include=dev --ignore-scripts >&2; fi
node scripts/build.mjs
