// The index's own process. It runs at low priority, and ends when it is idle, which gives all its memory back.
import { setPriority } from 'node:os';
import { asSignalboxError } from '../protocol/errors.js';
import { type Request, Service } from './service.js';

const IDLE_MS = 60_000;

setPriority(10);
const service = new Service(process.argv[2] ?? '');
// The daemon decides, since only it knows that no request is on its way.
const idle = setTimeout(() => (service.busy ? idle.refresh() : process.send?.({ idle: true })), IDLE_MS);

process.on('message', async ({ id, request }: { id: number; request: Request }) => {
  const answer = await service.serve(request).catch((error) => ({ error: asSignalboxError(error).toJSON() }));
  idle.refresh();
  process.send?.({ id, ...answer }, () => undefined);
});
process.on('disconnect', () => {
  service.close();
  process.exit(0);
});
