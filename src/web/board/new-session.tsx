import { useState } from 'preact/hooks';
import { LOCAL_HOST, MAIN_AGENT, resolveKey } from '../../protocol/keys.js';
import { useApp, useLoad, useWords, useWorld } from '../state/app.js';
import { sessionHref } from '../state/routes.js';
import { Check, Field, type Fields, Form, Select } from '../ui/modal.js';
import { Failure } from '../ui/notices.js';
import { HostSelect } from '../ui/parts.js';

export function NewSession() {
  const [{ call, agent, route }, { t }, { sessions }] = [useApp(), useWords(), useWorld()];
  const [host, setHost] = useState(route.value.query.host ?? LOCAL_HOST);
  const [wanted, setWanted] = useState({ agentId: agent.value, tool: '' });
  const offer = useLoad(() => Promise.all([call('agents.list', { host }), call('tools.list', { host })]), [host]);
  const [agents = [], tools = []] = offer.value ?? [];
  const owner = agents.find(({ id }) => id === wanted.agentId) ?? agents.find(({ id }) => id === MAIN_AGENT);
  const offered = tools.filter(({ name, installed }) => installed || name === owner?.tool);
  const tool = offered.find(({ name }) => name === (wanted.tool || owner?.tool)) ?? offered[0];
  const folders = [...new Set(sessions.filter((session) => session.host === host).map(({ cwd }) => cwd))];

  async function create(field: Fields): Promise<void> {
    const target = resolveKey(field('name') ?? '', owner?.id);
    const flags = {
      model: field('model'),
      role: field('role'),
      cwd: field('cwd'),
      worktree: field('worktree'),
      trust: Boolean(field('trust')),
    };
    const { address } = await call('sessions.create', { host, ...target, tool: tool?.name, ...flags });
    location.assign(sessionHref(address));
  }

  return (
    <Form title={t('new.title')} action={t('new.start')} submit={create} disabled={!offer.value}>
      <Field name="name" label={t('field.name')} required autofocus maxLength={128} />
      <div class="columns">
        <HostSelect value={host} onChange={setHost} />
        <Select
          label={t('field.agent')}
          value={owner?.id ?? ''}
          options={agents.map(({ id }) => [id, id])}
          onChange={(agentId) => setWanted({ agentId, tool: '' })}
        />
        <Select
          label={t('field.tool')}
          value={tool?.name ?? ''}
          options={offered.map(({ name }) => [name, name])}
          onChange={(name) => setWanted({ ...wanted, tool: name })}
        />
      </div>
      <Field name="cwd" label={t('field.folder')} placeholder={owner?.cwd ?? '~'} list="folders" />
      <datalist id="folders">
        {folders.map((folder) => (
          <option key={folder} value={folder} />
        ))}
      </datalist>
      <Field name="worktree" label={t('field.worktree')} help={t('new.worktree')} maxLength={255} />
      <Check name="trust" label={t('new.trust')} />
      <details>
        <summary>{t('new.more')}</summary>
        {tool?.takes.includes('model') && <Field name="model" label={t('field.model')} placeholder={owner?.model ?? ''} />}
        {tool?.takes.includes('role') && <Field name="role" label={t('field.role')} lines={3} />}
      </details>
      {offer.error && <Failure error={offer.error} retry={offer.reload} />}
    </Form>
  );
}
