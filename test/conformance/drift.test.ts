import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installTool } from '../../sandbox/install.js';
import { openBox } from '../support/box.js';
import { forEachTool } from './tools.js';

forEachTool(({ tool }) => {
  test("doctor shows its version beside the tested one, and the probe passes without the user's home or model", async () => {
    const box = await openBox([tool.name]);
    const { version } = JSON.parse(
      readFileSync(join(installTool(tool.name), '../..', tool.release.package, 'package.json'), 'utf8'),
    );
    const before = box.find(box.home, '');
    const { checks } = await box.ok('doctor', '--probe', tool.name);
    expect(checks.map(({ status }) => status)).toEqual(Array(7).fill('ok'));
    expect(box.find(box.home, '')).toEqual(before);
    expect(await box.prompts()).toEqual([]);
    const row = (await box.ok('doctor')).checks.find(({ name }) => name === tool.name);
    expect(row.detail).toContain(`${version} (tested: ${tool.release.version})`);
  });
});

test('a release that keeps no transcript gives no false receipt, and the probe names that part', async () => {
  const box = await openBox();
  const wrapper = join(box.bin, 'claude');
  rmSync(wrapper);
  const body = `[ "$1" = --version ] && exec echo 9.9.9\nCLAUDE_CODE_SKIP_PROMPT_HISTORY=1 exec ${installTool('claude')} "$@"`;
  box.write(wrapper, `#!/bin/sh\n${body}\n`, 0o755);
  expect((await box.ok('doctor')).checks).toContainEqual(
    expect.objectContaining({ name: 'claude', status: 'warning', detail: expect.stringContaining('9.9.9') }),
  );
  expect((await box.exits(1, 'doctor', '--probe', 'claude')).checks).toMatchObject([
    { name: 'claude: launch', status: 'ok' },
    { name: 'claude: delivery', status: 'failed', detail: expect.stringContaining('indeterminate') },
  ]);
  expect(existsSync(join(box.home, '.claude/projects'))).toBe(false);
});
