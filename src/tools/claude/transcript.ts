// Where Claude Code keeps its transcripts.
import { basename, dirname, join } from 'node:path';
import { type Archive, isEntry, promptListWith, type Source } from '../archive.js';
import { UUID } from '../fields.js';
import { headOf, listDir, realFolder, statOf, watchFiles } from '../files.js';
import { readJsonl } from '../jsonl.js';
import type { Place, Transcript } from '../tool.js';
import { factsOf } from './rows.js';

/** Most of a transcript's bytes are copies of requests, attachments and tool output. These spare parsing them. */
const startingWith = (...fields: RegExp[]) => new RegExp(`^\\{[^{]*?"(?:${fields.map(({ source }) => source).join('|')})`);
const BULKY = [/type":"(?:api-request|progress|file-history)/, /attachment":\{"type":"(?!queued_command)/];
const BULK = startingWith(...BULKY);
const BULK_OR_OUTPUT = startingWith(...BULKY, /message":\{"role":"user","content":\[\{"(?:tool_use_id"|type":"tool_result")/);
const HEAD_BYTES = 4096;
const MAX_FOLDER_UNITS = 200;

/** The name of the folder that holds the transcripts of a working folder. */
export function projectFolder(realCwd: string): string {
  const name = realCwd.replace(/[^A-Za-z0-9]/g, '-');
  if (name.length <= MAX_FOLDER_UNITS) return name;
  const hash = realCwd.split('').reduce((sum, unit) => (sum * 31 + unit.charCodeAt(0)) | 0, 0);
  return `${name.slice(0, MAX_FOLDER_UNITS)}-${Math.abs(hash).toString(36)}`;
}

/** A conversation that was resumed from another folder stays in its first one. */
function locate({ configDir, cwd }: Place, id: string): string {
  const projects = join(configDir, 'projects');
  const pathIn = (folder: string) => join(projects, folder, `${id}.jsonl`);
  const expected = pathIn(projectFolder(realFolder(cwd).normalize('NFC')));
  return statOf(expected) ? expected : (listDir(projects).map(pathIn).find(statOf) ?? expected);
}

export function openTranscript(place: Place, id: string): Transcript {
  let found = locate(place, id);
  const path = () => {
    if (!statOf(found)) found = locate(place, id);
    return found;
  };
  return {
    exists: () => Boolean(statOf(path())?.size),
    end: () => statOf(path())?.size ?? 0,
    read(from) {
      const { facts, cursor } = readJsonl(path(), from, { factsOf, ignored: BULK });
      return { entries: facts.filter(isEntry), next: cursor.position };
    },
    watch: (changed) => watchFiles(dirname(found), (name) => name === basename(found), changed),
  };
}

export const archive: Archive = {
  envFor: (configDir) => ({ CLAUDE_CONFIG_DIR: configDir }),
  list: (configDir, walk) =>
    walk
      .list(join(configDir, 'projects'), /./)
      .flatMap((project) => walk.list(project, /./))
      .flatMap((path): Source[] => {
        const name = basename(path, '.jsonl');
        const subagents = (dir: string): string[] =>
          walk.list(dir, /\.jsonl$|^[^.]+$/, true).flatMap((entry) => (entry.endsWith('.jsonl') ? entry : subagents(entry)));
        const paths = path.endsWith('.jsonl') ? [path] : subagents(join(path, 'subagents'));
        // Older releases kept a subagent's file beside its parent's, and named the parent only in its rows.
        const beside = name.startsWith('agent-') && walk.file(path) !== undefined;
        const conversationId = (beside && /"sessionId": ?"([\w-]+)"/.exec(headOf(path, HEAD_BYTES))?.[1]) || name;
        const aside = beside || !path.endsWith('.jsonl');
        return paths.flatMap((file) => walk.file(file) ?? []).map((file) => ({ ...file, conversationId, grows: true, aside }));
      }),
  read: ({ path }, cursor, { whole, buffer }) =>
    readJsonl(path, cursor?.position ?? 0, { factsOf, buffer, ignored: whole ? BULK : BULK_OR_OUTPUT }),
  belongings({ path, conversationId: id }, { configDir }) {
    // Under any other name, a folder beside the file could be the project's own.
    const within = (...folders: string[]) => (UUID.test(id) ? folders.map((folder) => join(folder, id)) : []);
    return {
      files: () => [
        ...within(dirname(path), ...['file-history', 'session-env', 'tasks'].map((name) => join(configDir, name))),
        path,
      ],
      scratch: within(join(`/tmp/claude-${process.getuid?.()}`, basename(dirname(path)))),
      shared: () => promptListWith(join(configDir, 'history.jsonl'), id),
    };
  },
};
