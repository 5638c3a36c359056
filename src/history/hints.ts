// A hash table from a key to the rows that may hold it, in six bytes a place: a Map would take ten times that.
// It keeps only a part of each key, and nothing is ever taken out. So a hint may be wrong, but is never missing.

/** Enough for the model calls of a gigabyte or two. */
const LEAST_PLACES = 2 ** 18;
/** Beyond this share, the runs of taken places grow long. */
const FULLEST = 0.75;

/** A key is a whole number of 52 random bits. Its lowest choose its place, and these are kept. */
const markOf = (key: number) => Math.floor(key / 2 ** 32) & 0xffff;

export class Hints {
  /** Zero is a free place. */
  private readonly rows: Uint32Array;
  private readonly marks: Uint16Array;
  private taken = 0;

  /** With room for at least this many keys. */
  constructor(keys: number) {
    const places = Math.max(LEAST_PLACES, 2 ** Math.ceil(Math.log2((1.25 * keys) / FULLEST)));
    [this.rows, this.marks] = [new Uint32Array(places), new Uint16Array(places)];
  }

  hasRoomFor(keys: number): boolean {
    return this.taken + keys <= this.rows.length * FULLEST;
  }

  add(key: number, row: number): void {
    const last = this.rows.length - 1;
    let place = key & last;
    while (this.rows[place]) place = (place + 1) & last;
    this.rows[place] = row;
    this.marks[place] = markOf(key);
    this.taken++;
  }

  /** Adds to `rows` each that may hold the key. */
  collect(key: number, rows: Set<number>): void {
    const last = this.rows.length - 1;
    for (let place = key & last; this.rows[place]; place = (place + 1) & last) {
      if (this.marks[place] === markOf(key)) rows.add(this.rows[place] ?? 0);
    }
  }
}
