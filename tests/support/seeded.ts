/** Repeatable draws: `random(n)` is an integer below `n`, and `pick` one of its arguments. */
export function seeded(seed: number) {
  function random(below: number) {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * below);
  }
  // Small seeds would all begin alike.
  for (let i = 0; i < 3; i++) random(1);
  return { random, pick: <T>(...choices: T[]) => choices[random(choices.length)] };
}
