// Parsers that are wrong on purpose, to show that the fuzzer can fail.
const kept = [];

export const CONTROLS = {
  backtracks: { tokens: [' '], run: (text) => text.replace(/ +$/, '') },
  throws: { tokens: ['%'], run: decodeURIComponent },
  hoards: { tokens: [' '], run: () => kept.push(new Array(2 ** 20).fill(0)) },
};
