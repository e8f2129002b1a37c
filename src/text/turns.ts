/** Runs work at once if there is room, and otherwise when its turn comes. */
export type Turns = <Result>(work: () => Promise<Result>) => Promise<Result>;

export function turnsOf(atOnce: number): Turns {
  const waiting: (() => void)[] = [];
  let free = atOnce;
  return async (work) => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else free++;
    }
  };
}
