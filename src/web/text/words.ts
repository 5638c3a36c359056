// The app's words and formats in one language. English is built in; the others load on demand.
import { en } from './en.js';

export type Key = keyof typeof en;
export type Catalogue = Record<Key, string>;

type Blanks<Text> = Text extends `${string}{${infer Name}}${infer Rest}` ? Name | Blanks<Rest> : never;
type Fillers<K extends Key> = [Blanks<(typeof en)[K]>] extends [never] ? [] : [Record<Blanks<(typeof en)[K]>, string | number>];

export const LANGUAGES: Record<string, { name: string; load(): Promise<{ default: Catalogue }> }> = {
  en: { name: 'English', load: async () => ({ default: en }) },
  es: { name: 'Español', load: () => import('./es.js') },
  fr: { name: 'Français', load: () => import('./fr.js') },
  ja: { name: '日本語', load: () => import('./ja.js') },
  ko: { name: '한국어', load: () => import('./ko.js') },
  pt: { name: 'Português', load: () => import('./pt.js') },
  zh: { name: '简体中文', load: () => import('./zh.js') },
};

export function wordsOf(locale: string, catalogue: Catalogue) {
  const compact = new Intl.NumberFormat(locale, { notation: 'compact', maximumFractionDigits: 1 });
  const dollars = new Intl.NumberFormat(locale, { style: 'currency', currency: 'USD', currencyDisplay: 'narrowSymbol' });
  const relative = new Intl.RelativeTimeFormat(locale, { style: 'short' });
  const clock = new Intl.DateTimeFormat(locale, { timeStyle: 'short' });
  const calendar = new Intl.DateTimeFormat(locale, { dateStyle: 'medium', timeStyle: 'short' });
  return {
    locale,
    t: <K extends Key>(key: K, ...[fillers]: Fillers<K>): string =>
      catalogue[key].replace(/\{(\w+)\}/g, (_, name) => String((fillers as Record<string, unknown>)[name])),
    /** For a word from the daemon, which a later release may add to: one that the catalogue lacks is shown as it is. */
    term: (family: string, word: string): string => catalogue[`${family}.${word}` as Key] ?? word,
    count: (value: number) => compact.format(value),
    money: (value: number) => dollars.format(value),
    moment: (at: string | number) =>
      (new Date(at).toDateString() === new Date().toDateString() ? clock : calendar).format(new Date(at)),
    age(at: string, now: number): string {
      const minutes = (Date.parse(at) - now) / 60_000;
      if (Math.abs(minutes) < 1) return catalogue['time.now'];
      if (Math.abs(minutes) < 60) return relative.format(Math.trunc(minutes), 'minute');
      return Math.abs(minutes) < 1440
        ? relative.format(Math.trunc(minutes / 60), 'hour')
        : relative.format(Math.trunc(minutes / 1440), 'day');
    },
  };
}

export type Words = ReturnType<typeof wordsOf>;

/** The first of these languages that we have. English also stands in for a catalogue that cannot be fetched. */
export async function loadWords(wanted: readonly string[]): Promise<Words> {
  const languageOf = (locale: string) => LANGUAGES[locale.split('-')[0] ?? ''];
  const locale = wanted.find(languageOf) ?? 'en';
  const loaded = await languageOf(locale)
    ?.load()
    .catch(() => undefined);
  return loaded ? wordsOf(locale, loaded.default) : wordsOf('en', en);
}
