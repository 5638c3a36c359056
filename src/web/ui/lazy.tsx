import type { ComponentChildren, FunctionComponent } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useWords } from '../state/app.js';
import { Empty, Loading } from './notices.js';

/** A component whose code is fetched when it first shows. `meanwhile` also stands in for good if that fails. */
export function lazy<Props extends object>(
  load: () => Promise<FunctionComponent<Props>>,
  meanwhile?: (props: Props) => ComponentChildren,
) {
  let Loaded: FunctionComponent<Props> | undefined;
  return (props: Props) => {
    const { t } = useWords();
    const [outcome, setOutcome] = useState<'loaded' | 'failed'>();
    useEffect(() => {
      if (Loaded) return setOutcome('loaded');
      load().then(
        (component) => {
          Loaded = component;
          setOutcome('loaded');
        },
        () => setOutcome('failed'),
      );
    }, []);
    if (Loaded) return <Loaded {...props} />;
    if (meanwhile) return meanwhile(props);
    // A browser remembers a failed import until the page is loaded again.
    return outcome === 'failed' ? (
      <Empty icon="unreachable" title={t('load.failed')}>
        <button type="button" onClick={() => location.reload()}>
          {t('do.retry')}
        </button>
      </Empty>
    ) : (
      <Loading />
    );
  };
}
