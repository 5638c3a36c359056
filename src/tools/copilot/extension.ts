// Our extension: a child of the tool that joins one conversation over stdio. mailbox.ts is its other end.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mailboxOf } from './mailbox.js';

/** The tool starts one copy for each conversation, and keeps it running when the pane moves on to another. */
const SOURCE = String.raw`
import { appendFileSync, readFileSync, renameSync, rmSync, watch, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { joinSession } from '@github/copilot-sdk/extension';

/** A subagent's result begins a turn a moment after it has ended, and nothing says whether one is coming. */
const REPORT_GAP_MS = 1000;
const RETRY_MS = 500;

const session = await joinSession({});
const { sessionId: id, rpc, connection } = session;
const path = (name) => MAILBOX + '/' + name;
const isShown = async () => (await connection.sendRequest('session.getForeground', {})).sessionId === id;

/** On a full disk the writes wait, in order. To throw would end this process, and with it the session's use. */
const unwritten = [];
function flush() {
  try {
    for (; unwritten.length; unwritten.shift()) unwritten[0]();
  } catch {
    setTimeout(flush, RETRY_MS).unref();
  }
}
const store = (step) => unwritten.push(step) === 1 && flush();

function write(name, value) {
  store(() => {
    writeFileSync(path(name + '.new'), JSON.stringify(value));
    renameSync(path(name + '.new'), path(name));
  });
}

const began = Date.parse((await rpc.metadata.snapshot()).startTime) >= LAUNCHED_AT;
let status = { pid: process.pid, shown: false, turn: true, agents: false, permissions: [], forms: [] };

function publish(change) {
  const before = status;
  status = { ...status, ...change };
  if (JSON.stringify(status) === JSON.stringify(before)) return;
  write(id + '.status', status);
  if (status.shown && !before.shown) store(() => appendFileSync(path('opened'), JSON.stringify({ id, began }) + '\n'));
}

/** Publishes what a query answers, unless it has been asked again since. */
function follow(query) {
  let asked = 0;
  return async () => {
    const mine = ++asked;
    const change = await query().catch(() => undefined);
    if (mine === asked) publish(change);
  };
}

const checkShown = follow(async () => ({ shown: await isShown() }));
const checkPermissions = follow(async () => ({ permissions: (await rpc.permissions.pendingRequests()).items }));
const checkAgents = follow(async () => {
  const agents = (await rpc.tasks.list()).tasks.some((task) => task.type === 'agent' && task.status === 'running');
  if (status.agents && !agents) await delay(REPORT_GAP_MS);
  return { agents };
});

session.on(({ type, data, agentId }) => {
  if (type === 'elicitation.requested') publish({ forms: [...status.forms, data] });
  if (type === 'elicitation.completed') publish({ forms: status.forms.filter((form) => form.requestId !== data.requestId) });
  if (type === 'permission.completed') checkPermissions();
  if (type === 'session.background_tasks_changed') checkAgents();
  if (agentId) return;
  if (type === 'user.message' || type === 'assistant.turn_start') publish({ turn: true });
  if (type === 'assistant.idle' || type === 'session.idle') publish({ turn: false });
});
connection.onNotification('session.lifecycle', ({ type }) => /ground$/.test(type) && checkShown());
// An extension is told of no permission request, but each one is written to the transcript.
watch(session.workspacePath, (_event, name) => name === 'events.jsonl' && checkPermissions()).on('error', () => {});

const METHODS = {
  send: (params) => session.send(params),
  models: () => rpc.model.list(),
  switchModel: (params) => rpc.model.switchTo(params),
  answer: (params) => rpc.ui.handlePendingElicitation(params),
  async interrupt() {
    const { forms } = status;
    await session.abort();
    // An abort leaves a question on screen.
    for (const { requestId } of forms) await rpc.ui.handlePendingElicitation({ requestId, result: { action: 'cancel' } });
    if (status.agents) await rpc.cancelAllBackgroundAgents();
  },
};

async function perform({ method, params }) {
  if (!(await isShown())) return { kind: 'refused', why: 'The pane has moved to another conversation.' };
  return { kind: 'done', result: await METHODS[method](params) };
}

async function serve(name) {
  if (!name?.startsWith(id) || !name.endsWith('.request')) return;
  const call = name.slice(0, -'.request'.length);
  try {
    renameSync(path(name), path(call + '.taken'));
  } catch {
    return;
  }
  const request = JSON.parse(readFileSync(path(call + '.taken'), 'utf8'));
  write(call + '.reply', await perform(request).catch((error) => ({ kind: 'failed', why: error.message })));
  store(() => rmSync(path(call + '.taken'), { force: true }));
}

watch(MAILBOX, (_event, name) => serve(name));
publish({ turn: (await rpc.metadata.isProcessing()).processing });
await Promise.all([checkPermissions(), checkAgents()]);
await checkShown();
`;

/** Returns the folder for `--plugin-dir`. A conversation made after `launchedAt` is one that this launch began. */
export function writePlugin(launchDir: string, launchedAt: number): string {
  const [plugin, mailbox] = [join(launchDir, 'plugin'), mailboxOf(launchDir)];
  const extension = join(plugin, 'extensions/signalbox');
  for (const dir of [extension, mailbox]) mkdirSync(dir, { recursive: true });
  writeFileSync(join(plugin, 'plugin.json'), JSON.stringify({ name: 'signalbox', version: '1.0.0' }));
  const constants = `const MAILBOX = ${JSON.stringify(mailbox)};\nconst LAUNCHED_AT = ${launchedAt};`;
  writeFileSync(join(extension, 'extension.mjs'), constants + SOURCE);
  return plugin;
}
