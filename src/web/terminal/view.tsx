// A session's live terminal, with a bar of keys for phones.
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type LiveTerminal, openTerminal, type TerminalSize } from '../../client/terminal.js';
import { asSignalboxError, SignalboxError } from '../../protocol/errors.js';
import type { Session } from '../../protocol/types.js';
import { useApp, useWords } from '../state/app.js';
import { useAtom } from '../state/atom.js';
import { Failure, Loading } from '../ui/notices.js';
import { KEYS, withCtrl } from './keys.js';
import { openScreen, type Screen } from './screen.js';

/** Each resize makes the tool draw itself again, so a drag gives only its last. */
const RESIZE_AFTER_MS = 100;

function useScreen() {
  const box = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<Screen>();
  useLayoutEffect(() => {
    const opened = openScreen(box.current as HTMLElement);
    setScreen(opened);
    if (matchMedia('(pointer: fine)').matches) opened.terminal.focus();
    return opened.dispose;
  }, []);
  return { box, screen };
}

export function TerminalView({ session }: { session: Session }) {
  const [{ connection, targetOf, fail }, { t }] = [useApp(), useWords()];
  const { box, screen } = useScreen();
  const [live, setLive] = useState<LiveTerminal>();
  const [error, setError] = useState<SignalboxError>();
  const [round, setRound] = useState(0);
  const [ctrl, setCtrl] = useState(false);
  const [large, setLarge] = useState(false);
  const online = useAtom(connection.status) === 'online';
  const viewable = online && !['exited', 'stopped', 'unreachable'].includes(session.state);
  // Keys come faster than renders. Those typed while it opens are kept; those typed while it is cut off must not arrive later.
  const keys = useRef({ ctrl, live, early: undefined as string[] | undefined }).current;
  const holdCtrl = (held: boolean) => {
    keys.ctrl = held;
    setCtrl(held);
  };

  useEffect(() => {
    screen?.terminal.onData((typed) => {
      const data = keys.ctrl ? withCtrl(typed) : typed;
      holdCtrl(false);
      if (keys.live) keys.live.input(data);
      else keys.early?.push(data);
    });
  }, [screen]);

  useEffect(() => {
    setError(undefined);
    if (!screen || !viewable) return;
    const { terminal } = screen;
    let wanted = true;
    const show = (opened: LiveTerminal | undefined) => {
      for (const data of keys.early ?? []) opened?.input(data);
      [keys.live, keys.early] = [opened, undefined];
      setLive(opened);
    };
    const end = (cause: unknown) => {
      if (!wanted) return;
      show(undefined);
      setError(asSignalboxError(cause));
    };
    keys.early = [];
    openTerminal(connection.client, {
      ...targetOf(session),
      ...screen.measure(large),
      onData: (data) => wanted && new Promise<void>((drawn) => terminal.write(data, drawn)),
      // In turn, behind the bytes that assume the old size.
      onSize: ({ cols, rows }: TerminalSize) => wanted && terminal.write('', () => terminal.resize(cols, rows)),
      onClose: () => end(new SignalboxError('link-lost', t('terminal.ended'))),
      onError: fail,
    }).then((opened) => (wanted ? show(opened) : opened.close()), end);
    return () => {
      wanted = false;
      keys.live?.close();
      show(undefined);
    };
  }, [screen, viewable, round, useAtom(connection.epoch)]);

  useEffect(() => {
    if (!screen || !live) return;
    let timer: number | undefined;
    const observer = new ResizeObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(() => live.resize(screen.measure(large)), RESIZE_AFTER_MS);
    });
    observer.observe(box.current as HTMLElement, { box: 'border-box' });
    return () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  }, [live, large]);

  return (
    <>
      {error && <Failure error={error} retry={() => setRound(round + 1)} />}
      <div class="terminal-frame" data-live={Boolean(live)}>
        <div ref={box} class="terminal-box" />
        {viewable && !live && !error && <Loading />}
      </div>
      {/* Taking the focus would close a phone's keyboard. */}
      <div class="keybar" role="toolbar" aria-label={t('terminal.keys')} onMouseDown={(event) => event.preventDefault()}>
        <button
          type="button"
          aria-pressed={ctrl}
          onClick={() => {
            holdCtrl(!ctrl);
            screen?.terminal.focus();
          }}
        >
          Ctrl
        </button>
        {KEYS.map(([face, bytes]) => (
          <button
            key={face}
            type="button"
            onClick={() => screen?.terminal.input(bytes(screen.terminal.modes.applicationCursorKeysMode))}
          >
            {face}
          </button>
        ))}
        <button type="button" aria-pressed={large} title={t('terminal.large')} onClick={() => setLarge(!large)}>
          Aa
        </button>
      </div>
    </>
  );
}
