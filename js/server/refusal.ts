import { describe, fail, TickwireError, type ErrorCode } from "../codec/error.ts";

const MAX_CODE = 256;
const MAX_MESSAGE = 4096;

/** The game's own "no". Thrown from `admit`, `create`, "join" or a handler, it reaches that player, and is not logged. */
export class Refusal extends Error {
  /** The same for every code. */
  override readonly name = "Refusal";
  /** The player's `error.serverCode`. */
  readonly code: string;

  /** `message`, of which the first 4,096 characters are sent, becomes that of the player's error. */
  constructor(code: string, message: string = code) {
    super(message);
    if (typeof code !== "string" || code === "" || code.length > MAX_CODE) {
      fail("BAD_ARGUMENT", `a refusal's code is a string of 1 to ${MAX_CODE} characters, and ${describe(code)} is not`);
    }
    this.code = code;
  }
}

/**
 * The error for the player, if `thrown` is a refusal. It is known by name, since `tickwire/testing` has its own class.
 * @internal
 */
export function refused(thrown: unknown, code: ErrorCode): TickwireError | undefined {
  if ((thrown as Partial<Error> | null | undefined)?.name !== "Refusal") return undefined;
  const refusal = thrown as Refusal;
  const error = new TickwireError(code, refusal.message.slice(0, MAX_MESSAGE).toWellFormed());
  return Object.assign(error, { serverCode: describe(refusal.code).toWellFormed() });
}
