import { chromium } from 'playwright-core';
import { systemProgram } from './system.js';

/** The system's Chromium, which is kept from calling anyone. */
export const openBrowser = (...flags: string[]) =>
  chromium.launch({
    executablePath: systemProgram('chromium'),
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      ...flags,
    ],
  });

export const SCREENS = {
  desktop: { viewport: { width: 1440, height: 900 } },
  phone: { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true },
};
