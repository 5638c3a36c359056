import { defineConfig } from 'vitest/config';

/** These are deadlines for a hung test, far above what a slow machine needs. No test measures time. */
const real = { testTimeout: 180_000, hookTimeout: 180_000, expect: { poll: { timeout: 30_000, interval: 50 } } };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: 'unit', include: ['src/**/*.test.ts'], setupFiles: 'test/support/seed.ts', ...real } },
      {
        test: {
          name: 'real',
          include: ['test/**/*.test.ts'],
          exclude: ['test/install.test.ts'],
          setupFiles: 'test/support/seed.ts',
          ...real,
        },
      },
      // The only one that needs a network: it installs the package's dependencies.
      { test: { name: 'install', include: ['test/install.test.ts'], ...real } },
    ],
  },
});
