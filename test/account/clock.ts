/**
 * Stands in for `node:timers/promises`: each poll is a real call, but a wait between two only moves the clock.
 * Use it as `jest.mock("node:timers/promises", () => jest.requireActual("../clock"))`.
 */
const realNow = Date.now;
let waited = 0;
Date.now = () => realNow() + waited;

export const setTimeout = async (milliseconds: number) => void (waited += milliseconds);

/** The seconds of all waits so far. */
export const secondsWaited = () => waited / 1000;
