// Which conversation a launch has open. The terminal UI announces no switch, so three signs of its own stand in:
// a prompt that its server stores, its home screen, and the title that it gives the pane.
import type { Launch } from '../tool.js';
import type { ServerEvent } from './activity.js';
import { mintId } from './api.js';
import { conversationTitled, databaseOf, hasConversation } from './database.js';
import { loadNote, type Notes, saveNote } from './notes.js';
import type { Reading } from './screen.js';

const TITLE = /^OC \| (.+)$/;

export class Chain {
  opened: Notes['opened'];
  readonly database: string;
  private readonly created = new Set<string>();
  /** Whether the pane has shown the current conversation. Until then, the home screen is only late in going. */
  private shown = true;
  private title: string | undefined;
  private readonly since = Date.now();

  constructor(private readonly launch: Launch) {
    const { dir, opening } = launch;
    this.database = databaseOf(launch);
    this.opened = loadNote(dir, 'opened') ?? (opening.kind === 'resume' ? [{ id: opening.id, began: false, at: 0 }] : []);
  }

  get current(): string | undefined {
    return this.opened.at(-1)?.id;
  }

  moveTo(id: string, began: boolean): string {
    if (id === this.current) return id;
    const opened = [...this.opened, { id, began, at: Date.now() }];
    saveNote(this.launch.dir, 'opened', opened);
    [this.opened, this.shown] = [opened, false];
    return id;
  }

  /** Names the conversation that our next prompt will create. */
  begin(): string {
    return this.moveTo(mintId('ses'), true);
  }

  hear({ type, properties: { sessionID, info } = {} }: ServerEvent): void {
    if (!sessionID || sessionID === this.current) return;
    if (type === 'session.created') this.created.add(sessionID);
    // Old prompts are announced again when they are summarised, or copied into a fork.
    const isNew = (info?.time?.created ?? 0) > Math.max(this.since, this.opened.at(-1)?.at ?? 0);
    if (type === 'message.updated' && info?.role === 'user' && isNew && hasConversation(this.database, sessionID))
      this.moveTo(sessionID, this.created.has(sessionID));
  }

  see(page: Reading['page'], title: string): void {
    if (page === 'home' && this.shown && this.current && hasConversation(this.database, this.current)) this.begin();
    if (page !== 'conversation') return;
    if (title !== this.title) {
      const named = TITLE.exec(title)?.[1];
      const id = named && conversationTitled(this.database, named);
      if (id) this.moveTo(id, this.created.has(id));
    }
    [this.title, this.shown] = [title, true];
  }
}
