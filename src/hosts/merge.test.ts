import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatLink, parseLink } from '../protocol/invitation.js';
import { splitRef } from '../protocol/keys.js';
import { methods } from '../protocol/methods.js';
import { mergePages } from './merge.js';
import { stamp } from './stamp.js';

const index = { complete: true, bytesRead: 0, bytesTotal: 0, conversations: 0, skipped: { lines: 0, paths: [] } };

test('paging across hosts gives every row once, in one order, whatever the size of a page', () => {
  const times = fc.array(fc.array(fc.nat(9), { maxLength: 8 }), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(times, fc.integer({ min: 1, max: 5 }), fc.constantFrom('best', 'newest'), (hosts, limit, order) => {
      const stored = hosts.map((own, host) =>
        own.toSorted((a, b) => b - a).map((at, n) => ({ ref: `${host}.${n}`, updatedAt: `${at}` })),
      );
      const ask = (paging) => {
        const end = paging.offset + paging.limit;
        return mergePages(
          stored.map((rows) => ({ rows: rows.slice(0, end), next: rows.length > end ? end : null, index })),
          order,
          paging,
        );
      };
      const paged = [];
      for (let offset = 0; offset !== null; offset = ask({ offset, limit }).next) paged.push(...ask({ offset, limit }).rows);
      expect(paged).toEqual(ask({ offset: 0, limit: 100 }).rows);
      expect(paged).toHaveLength(hosts.flat().length);
    }),
  );
});

test("whatever ref a host gives, it is routed to that host under our revision, and users' text is left alone", () => {
  const text = fc.array(fc.constantFrom('@', '/', ':', 'local', 'x', ' ', '\n')).map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, (ref) => {
      const erased = { ref, conversationId: ref, mode: 'trash', stayed: [{ path: ref, why: ref }] };
      const stamped = stamp(methods['history.delete'].result, erased, { name: 'build', revision: 'r1' });
      expect(splitRef(stamped.ref)).toMatchObject({ host: 'build', revision: 'r1' });
      expect({ ...stamped, ref }).toEqual(erased);
    }),
  );
});

test('a pairing link reads back as it was written, and a cut one is refused', () => {
  const url = fc.constantFrom('http://127.0.0.1:7420', 'https://box.example/a/b', 'https://[::1]:1', 'tls://bus:4222');
  const links = fc.record({ url, code: fc.stringMatching(/^[\w-]{22}$/), fingerprint: fc.stringMatching(/^[\w-]{43}$/) });
  fc.assert(
    fc.property(links, fc.integer({ min: 1, max: 90 }), (link, cut) => {
      expect(parseLink(` ${formatLink(link)}\r\n`)).toEqual(link);
      expect(() => parseLink(formatLink(link).slice(0, -cut))).toThrow('not a whole pairing link');
    }),
  );
});
