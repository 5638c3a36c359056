import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { Service } from '../../history/service.js';
import { otherHolder } from '../../sessions/launch.js';
import { eraseConversations, useOf } from '../../sessions/transcripts.js';
import { createWalk } from '../walk.js';
import { archive } from './archive.js';
import { opencode } from './index.js';

function newFolder() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'signalbox-opencode-')));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

/** The tables of 2.x, with one conversation. */
function writeDatabase(path, more = '') {
  const db = new DatabaseSync(path);
  db.exec(`BEGIN;
    CREATE TABLE session_v2 (id, parent_id, directory, title, time_created, time_updated);
    CREATE TABLE session_message (id, session_id, type, seq, time_updated, data);
    CREATE TABLE session_part (session_id, message_id, ordinal, data);
    INSERT INTO session_v2 VALUES ('ses_a', NULL, '/', 'A', 1, 1);
    ${more}; COMMIT`);
  db.close();
  return path;
}

test('a pipe that is named like a database is passed over', () => {
  const dir = newFolder();
  const path = writeDatabase(join(dir, 'opencode.db'));
  execFileSync('mkfifo', [join(dir, 'pipe.db')]);
  expect(archive.list(dir, createWalk())).toMatchObject([{ path }]);
});

test('a reply gets its own parts on any page, and a damaged one is counted', () => {
  const dir = newFolder();
  writeDatabase(
    join(dir, 'opencode.db'),
    `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION SELECT n + 1 FROM numbers WHERE n < 101)
     INSERT INTO session_message SELECT 'msg_' || n, 'ses_a', 'assistant', n, 1, '{}' FROM numbers;
     INSERT INTO session_part VALUES ('ses_a', 'msg_101', 0, '{"cut'), ('ses_a', 'msg_101', 1, '{"type":"text","text":"late"}')`,
  );
  const [source] = archive.list(dir, createWalk());
  const first = archive.read(source, undefined, { whole: true });
  expect([first, archive.read(source, first.cursor, { whole: true })]).toMatchObject([
    { facts: [{ kind: 'about' }], skipped: 0, more: true },
    { facts: [{ kind: 'about' }, { kind: 'reply', text: 'late' }], skipped: 1, more: false },
  ]);
});

test('a database that two roots lead to is read once', async () => {
  const dir = newFolder();
  const roots = [dir, writeDatabase(join(dir, 'opencode.db'))].map((root) => ({ tool: 'opencode', dir: root }));
  const service = new Service(join(newFolder(), 'history.db'));
  await service.serve({ name: 'status', args: [], roots, waitMs: 1e6 });
  const again = service.serve({ name: 'status', args: [], roots, rescan: 'now' });
  expect(service.busy).toBe(false);
  await again;
  service.close();
});

function sessionIn(dataHome, variables = {}) {
  const env = { XDG_DATA_HOME: dataHome, ...variables };
  const place = { configDir: join(dataHome, 'opencode'), cwd: '/', env: () => env };
  mkdirSync(place.configDir, { recursive: true });
  return { tool: opencode, place, address: dataHome, conversationId: 'ses_a', isLive: () => true, record: {} };
}

test('a live conversation is known, whether its database is named outright or by its folder', () => {
  const usual = sessionIn(newFolder());
  const database = writeDatabase(join(usual.place.configDir, 'opencode.db'));
  const [named, unrelated] = [sessionIn(newFolder(), { OPENCODE_DB: database }), sessionIn(newFolder())];
  const refusal = (session, dir) => useOf([session], { tool: 'opencode', dir, conversationId: 'ses_a', forks: [] }).refusal?.code;
  expect([refusal(usual, database), refusal(named, usual.place.configDir)]).toEqual(Array(2).fill('conversation-in-use'));
  expect([usual, unrelated].map((session) => otherHolder(session, 'ses_a', [named]))).toEqual([named.address, undefined]);
});

test("a session's transcript goes from the database that it opens, and from no copy", async () => {
  const bin = newFolder();
  const script = `const [verb, , , id] = process.argv.slice(2);
    if (verb === '--version') console.log('2.0.0');
    else new (require(${JSON.stringify(join(process.cwd(), 'node_modules/@photostructure/sqlite'))}).DatabaseSync)(process.env.OPENCODE_DB)
      .prepare('DELETE FROM session_v2 WHERE id = ?').run(id);`;
  writeFileSync(join(bin, 'opencode'), `#!${process.execPath}\n${script}`, { mode: 0o755 });
  const session = sessionIn(newFolder(), { PATH: bin });
  const [own, backup] = ['opencode.db', 'backup.db'].map((name) => writeDatabase(join(session.place.configDir, name)));
  const { stayed } = await eraseConversations(session, ['ses_a'], [], {}, async () => undefined);
  expect(archive.list(session.place.configDir, createWalk())).toMatchObject([{ path: backup }]);
  expect(stayed).toMatchObject([{ path: backup }, { path: own }]);
});
