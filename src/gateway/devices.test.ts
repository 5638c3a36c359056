import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openStore } from '../store/store.js';
import { DEVICES_SCHEMA, Devices } from './devices.js';

function open() {
  const dir = mkdtempSync(join(tmpdir(), 'signalbox-devices-'));
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => {
    vi.useRealTimers();
    rmSync(dir, { recursive: true });
  });
  return new Devices(openStore(join(dir, 'state.db'), [DEVICES_SCHEMA]), 'own');
}

test('a code expires after ten minutes', () => {
  const devices = open();
  const [early, late] = [devices.invite(), devices.invite()];
  vi.setSystemTime(Date.now() + 599_999);
  devices.redeem(early.code, 'a', null, 'here');
  vi.setSystemTime(Date.now() + 1);
  expect(() => devices.redeem(late.code, 'b', null, 'here')).toThrow('used, expired or wrong');
});

test('ten wrong codes bar their source for a minute, and bar neither another source nor a good token', () => {
  const devices = open();
  for (let n = 0; n < 10; n++) {
    expect(() => devices.redeem('guess', 'x', null, 'there')).toThrow('wrong');
    expect(() => devices.authenticate('guess', 'there')).toThrow('wrong');
  }
  const { code } = devices.invite();
  expect(() => devices.redeem(code, 'x', null, 'there')).toThrow('too many');
  expect(() => devices.authenticate('guess', 'there')).toThrow('too many');
  const { token, deviceId } = devices.redeem(devices.invite().code, 'y', null, 'here');
  expect(devices.authenticate(token, 'there')).toBe(deviceId);
  vi.setSystemTime(Date.now() + 60_000);
  expect(devices.redeem(code, 'x', null, 'there').token).not.toBe(token);
});
