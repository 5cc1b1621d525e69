/** Cancels a scheduled call. Harmless once the call has been made. */
export type Cancel = () => void;

/** Time as a dependency, so that a test can run a day in moments. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls back once, never synchronously, when `now()` has reached `time`. */
  at(time: number, callback: () => void): Cancel;
}

/** Node fires a longer timeout at once. */
const longestTimeout = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  at(time, callback) {
    const arm = (): NodeJS.Timeout =>
      setTimeout(fire, Math.min(Math.max(time - Date.now(), 0), longestTimeout));
    // A timeout can end a millisecond early by the wall clock.
    const fire = (): void => {
      if (Date.now() >= time) callback();
      else timeout = arm();
    };
    let timeout = arm();
    return () => clearTimeout(timeout);
  },
};
