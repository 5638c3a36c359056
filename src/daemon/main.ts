// The program that a client starts when no daemon runs.
import type { Env } from '../tools/tool.js';
import { serveOnDemand } from './serve.js';

void serveOnDemand(process.env as Env);
