import type { Verification } from '../../protocol/types.js';
import { Mark } from '../board/marks.js';
import { useWords } from '../state/app.js';

const LOOKS = {
  pending: ['clock', ''],
  running: ['working', ''],
  fixing: ['working', 'warn'],
  passed: ['check', 'good'],
  failed: ['exited', 'bad'],
  skipped: ['unknown', 'warn'],
} as const;

/** A send's verdict, which unfolds to the output of each run. */
export function Verdict({ verification: { state, command, detail, runs } }: { verification: Verification }) {
  const { t } = useWords();
  const [icon, tone] = LOOKS[state];
  return (
    <details class="verdict">
      <summary>
        <Mark icon={icon} tone={tone} text={t(`verify.${state}`)} />
        <code class="name">{command}</code>
      </summary>
      {detail && <p>{detail}</p>}
      {runs.map(({ startedAt, exitCode, output }) => (
        <pre key={startedAt} tabIndex={0}>
          {[`$ ${command}`, output.trimEnd(), t('verify.exit', { code: exitCode ?? '–' })].filter(Boolean).join('\n')}
        </pre>
      ))}
    </details>
  );
}
