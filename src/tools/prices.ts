// List prices in US dollars for a million tokens, at the standard rate: no long-context, batch or subscription terms.
// As the model tables of the npm packages @earendil-works/pi-ai 1.10.0 and ccusage 19.0.3 gave them.
import type { Tokens } from '../protocol/types.js';

export const PRICES_AS_OF = '2026-12-11';

/** Input, output, cache read, and cache write where that differs from input. */
const TABLE: [models: string, input: number, output: number, cacheRead: number, cacheWrite?: number][] = [
  ['claude-3-7-sonnet claude-sonnet-4 claude-sonnet-4-5 claude-sonnet-4-6', 3, 15, 0.3, 3.75],
  ['claude-sonnet-5', 2, 10, 0.2, 2.5],
  ['claude-sonnet-5-5', 2, 10, 0.1, 2.5],
  ['claude-3-opus claude-opus-4 claude-opus-4-1', 15, 75, 1.5, 18.75],
  ['claude-opus-4-5 claude-opus-4-6 claude-opus-4-7 claude-opus-4-8 claude-opus-5', 5, 25, 0.5, 6.25],
  ['claude-opus-5-5', 4, 20, 0.2, 5],
  ['claude-haiku-4-5', 1, 5, 0.1, 1.25],
  ['claude-haiku-5-5', 0.1, 0.5, 0.01, 0.125],
  ['claude-fable-5', 10, 50, 1, 12.5],
  ['claude-fable-5-1', 10, 50, 0.25, 12.5],
  ['claude-fable-5-2', 8, 40, 0.2, 10],
  ['gpt-4.1 o3', 2, 8, 0.5],
  ['gpt-4o', 2.5, 10, 1.25],
  ['gpt-5 gpt-5.1', 1.25, 10, 0.125],
  ['gpt-5-mini', 0.25, 2, 0.025],
  ['gpt-5.2 gpt-5.3-codex', 1.75, 14, 0.175],
  ['gpt-5.4', 2.5, 15, 0.25],
  ['gpt-5.4-mini', 0.75, 4.5, 0.075],
  ['gpt-5.5', 5, 30, 0.5],
  ['gpt-5.6-luna', 0.2, 1.2, 0.02, 0.25],
  ['gpt-5.6-sol', 4, 20, 0.4, 5],
  ['gpt-5.6-terra', 2, 12, 0.2, 2.5],
  ['gpt-6-astra', 10, 50, 1, 12.5],
  ['gpt-6-luna', 0.1, 0.5, 0.01, 0.125],
  ['gpt-6-sol', 2, 10, 0.2, 2.5],
  ['gpt-6.1-sol gpt-6.2-sol', 2, 10, 0.1, 2.5],
  ['gpt-6.1-terra', 1, 5, 0.05, 1.25],
  ['gpt-6.2-astra gpt-6.3-astra', 8, 40, 0.4, 10],
  ['gemini-2.5-flash gemini-3.5-flash-lite', 0.3, 2.5, 0.03],
  ['gemini-2.5-flash-lite', 0.1, 0.4, 0.01],
  ['gemini-3-flash-preview', 0.5, 3, 0.05],
  ['gemini-3.1-flash-lite', 0.25, 1.5, 0.025],
  ['gemini-3.1-pro-preview', 2, 12, 0.2],
  ['gemini-3.5-flash', 1.5, 9, 0.15],
  ['gemini-3.6-flash gemini-3.7-flash gemini-3.8-flash', 0.75, 3.75, 0.075],
  ['gemini-4-argon gemini-4-carbon', 4, 20, 0.2],
  ['gemini-4-hydrogen', 1.5, 7.5, 0.075],
  ['gemini-4-neon', 3, 15, 0.15],
];

export type Prices = Record<string, Pick<Tokens, 'input' | 'output'> & Partial<Tokens>>;

/** One model is written with or without its provider and its date, and with dots or dashes. */
const plainName = (model: string) =>
  model
    .toLowerCase()
    .replace(/^.*\/|[-@]\d{4}-?\d\d-?\d\d$/g, '')
    .replaceAll('.', '-');

/** Gives the cost of some tokens, or null for a model with no price. A cache price left out is the price of input. */
export function pricer(overrides: Prices): (model: string, tokens: Tokens) => number | null {
  const listed = TABLE.flatMap(([models, input, output, cacheRead, cacheWrite]) =>
    models.split(' ').map((model) => [model, { input, output, cacheRead, cacheWrite }] as const),
  );
  const prices = new Map([...listed, ...Object.entries(overrides)].map(([model, price]) => [plainName(model), price]));
  return (model, tokens) => {
    const price = prices.get(plainName(model));
    if (!price) return null;
    const { input, output, cacheRead = input, cacheWrite = input } = price;
    return (tokens.input * input + tokens.output * output + tokens.cacheRead * cacheRead + tokens.cacheWrite * cacheWrite) / 1e6;
  };
}
