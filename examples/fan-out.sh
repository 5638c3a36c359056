#!/bin/sh
# Gives one task to three tools, each in a git worktree of its own, and shows what each one changed.
# Run it in a repository:   fan-out.sh "fix the flaky login test" [TOOL...]
# ALLOW is the command that they may run without asking.
set -eu
task=${1:?give the task}
shift
[ $# -gt 0 ] || set -- claude codex gemini

attempt() {
  signalbox new "try-$1" --tool "$1" --worktree "try/$1" --trust &&
    signalbox auto "try-$1" --for 1h --allow 'edit:*' "${ALLOW:-npm test*}" &&
    signalbox send "try-$1" --wait -- "$task"
}

for tool; do
  # One that stops at a dialog prints the command that answers it, and the others go on.
  { attempt "$tool" >/dev/null || echo "$tool has not finished: signalbox status try-$tool" >&2; } &
done
wait

for tool; do
  printf '\n== %s, on the branch try/%s\n' "$tool" "$tool"
  signalbox diff "try-$tool" --stat || true
done
