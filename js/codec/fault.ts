/**
 * An error on its way out of a value. It gathers the path to the field that failed, so success pays nothing for one.
 * @internal
 */
export class Fault extends Error {
  /** Such as `.path[1].x`. */
  path = "";

  /** `error` as a fault, with `step` in front of its path. */
  static at(step: string, error: unknown): Fault {
    const fault = error instanceof Fault ? error : new Fault(undefined, { cause: error });
    fault.path = step + fault.path;
    return fault;
  }
}
