// Our hooks. They add lines to a file in the launch's folder, so they need no daemon and lose nothing without one.
import { join } from 'node:path';
import { parseObject, readText } from '../files.js';

export const HOOK_LOG = 'hooks.log';
/** BeforeAgent is there for /resume, which changes the conversation with no SessionStart. */
export const HOOK_EVENTS = ['SessionStart', 'BeforeAgent', 'Notification'];

/** Its arguments are the launch's folder and the event. The tool can restart itself, so a process that has ended has an heir. */
export const HOOK_SCRIPT = `exec 2>/dev/null
cd "$1" || exit 0
if [ "$2" = SessionStart ]; then payload=$(cat); else payload=; cat >/dev/null; fi
read -r owner < owner
if [ "$owner" != "$PPID" ]; then
  kill -0 "$owner" && exit 0
  [ "$2" = SessionStart ] || [ -z "$owner" ] || exit 0
  echo "$PPID" > owner
fi
printf '%s %s %s %s\\n' "$2" "$PPID" "$GEMINI_SESSION_ID" "$payload" >> ${HOOK_LOG}
exit 0
`;

export interface Start {
  pid: number;
  id: string;
  /** It loads a past: it is a resume or a fork. */
  loads: boolean;
  /** The file that it recorded to at that moment. */
  file: string | undefined;
}

export interface Reports {
  /** The latest conversation that the tool announced. */
  start?: Start;
  opened: { id: string; began: boolean }[];
  /** How many dialogs the tool has announced. */
  asked: number;
}

function parseReports(log: string, forks: boolean): Reports {
  const reports: Reports = { opened: [], asked: 0 };
  for (const [, event, pid, id = '', rest] of log.matchAll(/^(\w+) (\d+) (\S+) (.*)\n/gm)) {
    if (event === 'Notification') {
      reports.asked++;
      continue;
    }
    const payload = parseObject<{ source?: string; transcript_path?: string }>(rest);
    const loads = payload?.source === 'resume';
    if (event === 'SessionStart') reports.start = { pid: Number(pid), id, loads, file: payload?.transcript_path };
    if (id !== reports.opened.at(-1)?.id) reports.opened.push({ id, began: event === 'SessionStart' && (forks || !loads) });
  }
  return reports;
}

export const readReports = (dir: string, forks: boolean) => parseReports(readText(join(dir, HOOK_LOG)) ?? '', forks);
