import type { Session } from '../../protocol/types.js';
import { useWords } from '../state/app.js';
import { Icon, type IconName } from '../ui/icon.js';

export const Mark = ({ icon, text, tone = '' }: { icon: IconName; text: string; tone?: string }) => (
  <span class={`mark ${tone}`}>
    <Icon name={icon} />
    <span class="name">{text}</span>
  </span>
);

/** What is out of the ordinary about a session. */
export function Marks({ session: { queued, lastSend, auto, nextFiring, worktree, verifying } }: { session: Session }) {
  const { t, moment } = useWords();
  return (
    <>
      {auto && <Mark icon="automation" tone="warn" text={t('auto.title')} />}
      {verifying && <Mark icon="working" text={t('verify.running')} />}
      {worktree && <Mark icon="branch" text={worktree.branch} />}
      {nextFiring && <Mark icon="history" text={moment(nextFiring)} />}
      {queued > 0 && <Mark icon="clock" text={t('board.queued', { count: queued })} />}
      {lastSend?.state === 'indeterminate' && <Mark icon="unknown" tone="warn" text={t('send.indeterminate')} />}
    </>
  );
}
