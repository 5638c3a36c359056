import manifest from '../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** What a host says in `hello` for a method that it has. A method only grows, so a second version would be a new meaning. */
export const capabilityOf = (method: string) => `${method}.v1`;
