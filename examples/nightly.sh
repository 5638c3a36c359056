#!/bin/sh
# Schedules a task for every night, in a worktree. When the check fails, its output goes back to the agent, twice at most.
# Run it in a repository:   nightly.sh "update one outdated dependency" "npm test" [CRON]
set -eu
task=${1:?give the task}
check=${2:?give the command that checks the work}

signalbox new nightly --worktree nightly --trust
# A rule always expires. Run this script again to renew it: under the same id, the schedule is not made twice.
signalbox auto nightly --for 7d --allow 'edit:*' "${ALLOW:-npm test*}"
signalbox send nightly --id nightly --cron "${3:-0 3 * * *}" --verify "$check" --retries 2 -- "$task"

echo 'In the morning: signalbox schedule ls, and signalbox diff nightly'
