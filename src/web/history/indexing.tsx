import { useEffect } from 'preact/hooks';
import type { IndexStatus } from '../../protocol/types.js';
import { useWords } from '../state/app.js';
import { Notice } from '../ui/notices.js';

const AGAIN_MS = 1000;

/** Says that a result is incomplete, and has it fetched again for as long as it is. */
export function Indexing({ index, reload }: { index: IndexStatus; reload(): void }) {
  useEffect(() => {
    const timer = setTimeout(reload, AGAIN_MS);
    return () => clearTimeout(timer);
  }, [index]);
  const percent = Math.floor((100 * index.bytesRead) / Math.max(1, index.bytesTotal));
  return <Notice tone="plain">{useWords().t('history.indexing', { percent })}</Notice>;
}
