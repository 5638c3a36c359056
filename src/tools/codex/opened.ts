// The threads that a launch has opened. The driver notes each that the pane shows; a hook covers the time without a daemon.
import { createHash } from 'node:crypto';
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../../protocol/text.js';
import { parseObject, readText } from '../files.js';

export interface Opened {
  id: string;
  began: boolean;
}

interface HookInput {
  session_id?: string;
  source?: string;
  transcript_path?: string | null;
}

/** The tool's default, which is part of what it hashes. */
const HOOK_TIMEOUT_SECONDS = 600;

const rowsOf = <T extends object>(path: string) =>
  (readText(path) ?? '').split('\n').flatMap((line) => parseObject<T>(line) ?? []);

/** The settings that add our hook, and trust it and no other for this launch. It fires with a thread's first prompt. */
export function startHook(dir: string): string[] {
  const command = `awk 1 >> ${shellWord(join(dir, 'starts'))}`;
  const hooks = [{ async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type: 'command' }];
  const hash = createHash('sha256')
    .update(JSON.stringify({ event_name: 'session_start', hooks }))
    .digest('hex');
  return [
    `hooks.SessionStart=[{hooks=[{type="command",command=${JSON.stringify(command)}}]}]`,
    `hooks.state={"/<session-flags>/config.toml:session_start:0:0"={trusted_hash="sha256:${hash}"}}`,
  ];
}

export class OpenedThreads {
  readonly all: Opened[];

  constructor(private readonly dir: string) {
    this.all = rowsOf<Opened>(join(dir, 'opened'));
    for (const { session_id: id, source, transcript_path } of rowsOf<HookInput>(join(dir, 'starts'))) {
      // A side conversation has no transcript.
      if (id && transcript_path) this.add({ id, began: source !== 'resume' && source !== 'compact' });
    }
    this.forgetStarts();
  }

  /** The pane shows this thread. That overrules the hook, which also fires for threads that the agent starts. */
  noteShown(id: string, began: () => boolean): void {
    if (this.all.at(-1)?.id !== id) this.add({ id, began: began() });
    this.forgetStarts();
  }

  private add({ id, began }: Opened): void {
    if (this.all.at(-1)?.id === id) return;
    const opened = { id, began: began && !this.all.some((earlier) => earlier.id === id) };
    appendFileSync(join(this.dir, 'opened'), `${JSON.stringify(opened)}\n`);
    this.all.push(opened);
  }

  private forgetStarts(): void {
    rmSync(join(this.dir, 'starts'), { force: true });
  }
}
