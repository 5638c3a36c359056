/** The columns that text takes. The library takes as long to load as a whole command, so only text that needs it loads it. */
export const stringWidth = (text: string): number =>
  /^[ -~]*$/.test(text) ? text.length : require('string-width').default(text);
