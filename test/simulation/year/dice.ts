import fc from 'fast-check';

const SIDES = 2 ** 30;

/** Seeded chance. */
export class Dice {
  private readonly throws: Iterator<number>;

  constructor(seed: number) {
    [this.throws] = fc.sample(fc.infiniteStream(fc.nat(SIDES - 1)), { seed, numRuns: 1, unbiased: true });
  }

  between(least: number, most: number) {
    return least + (this.throws.next().value / SIDES) * (most - least);
  }

  /** A whole number, which may be `most`. */
  count(least: number, most: number) {
    return Math.floor(this.between(least, most + 1));
  }

  pick<T>(...choices: T[]): T {
    return choices[this.count(0, choices.length - 1)];
  }
}
