// What a browser without a token sees.
import { useState } from 'preact/hooks';
import type { SignalboxError } from '../../protocol/errors.js';
import { useWords } from '../state/app.js';
import { codeIn } from '../state/pairing.js';
import { Field } from '../ui/modal.js';
import { Failure, Loading, Notice, Prose } from '../ui/notices.js';

export function Unpaired({ pairing, pair }: { pairing: boolean | SignalboxError; pair(code: string): void }) {
  const { t } = useWords();
  const [wrong, setWrong] = useState(false);
  if (pairing === true) return <Loading />;

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const code = codeIn(String(new FormData(event.target as HTMLFormElement).get('link')).trim());
    setWrong(!code);
    if (code) pair(code);
  }

  return (
    <main class="unpaired">
      <img src="icon.svg" alt="" />
      <h1>{t('pair.title')}</h1>
      <p>{t('pair.why')}</p>
      {pairing && <Failure error={pairing} />}
      <ul>
        <li>
          <Prose text={t('pair.computer')} />
        </li>
        <li>
          <Prose text={t('pair.phone')} />
        </li>
      </ul>
      {/* An app on an iPhone's home screen has storage of its own, and no link opens in it. */}
      <form onSubmit={submit}>
        <Field name="link" label={t('pair.paste')} required />
        <button type="submit" class="primary">
          {t('pair.do')}
        </button>
      </form>
      {wrong && <Notice tone="bad">{t('pair.wrong')}</Notice>}
    </main>
  );
}
