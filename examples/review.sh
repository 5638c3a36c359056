#!/bin/sh
# A writer does a task, and its reply is relayed to a reviewer in the same worktree. Prints the review.
# Run it in a repository:   review.sh "add a --quiet flag" [WRITER [REVIEWER]]
set -eu
task=${1:?give the task}

signalbox new writer --tool "${2:-claude}" --worktree reviewed --trust >&2
signalbox new reviewer --tool "${3:-codex}" --worktree reviewed --trust \
  --role 'You are sent reports of work done in this folder. Read the changes and list their faults. Never edit.' >&2
signalbox auto writer --for 1h --allow 'edit:*' 'npm test*' >&2

# The daemon carries the relay, so the reviewer gets the reply even if this script is ended.
signalbox send writer --reply-to reviewer --wait -- "$task" >&2
signalbox wait reviewer >&2
signalbox log reviewer --limit 1
