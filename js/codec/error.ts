/** What a packet is routed by: an integer or a word. */
export type Cmd = number | string;

/** Every `code` that a {@link TickwireError} can have. Later releases may add to it. */
export type ErrorCode =
  | "BAD_OPTION"
  | "BAD_ARGUMENT"
  | "DESTROYED"
  | "NOT_INITIALIZED"
  | "INIT_FAILED"
  | "CRASHED"
  | "READ_PAST_END"
  | "OUT_OF_RANGE"
  | "BAD_STRING"
  | "BAD_LENGTH"
  | "PACKET_TOO_LARGE"
  | "BAD_MESSAGE"
  | "CONNECT_TIMEOUT"
  | "CONNECT_FAILED"
  | "ABORTED"
  | "CONNECTION_LOST"
  | "CLOSED_BY_SERVER"
  | "HEARTBEAT_TIMEOUT"
  | "RESUME_FAILED"
  | "NOT_CONNECTED"
  | "QUEUE_FULL"
  | "INBOX_FULL"
  | "UNKNOWN_COMMAND"
  | "HANDLER_REPLACED"
  | "ALREADY_REGISTERED"
  | "NOT_REGISTERED"
  | "HANDLER_FAILED"
  | "TRANSFORM_FAILED"
  | "CODEC_FAILED"
  | "REQUEST_TIMEOUT"
  | "REPLY_OVERDUE"
  | "REQUEST_FAILED"
  | "TOO_MANY_REQUESTS"
  | "ROOM_FULL"
  | "BAD_ROOM"
  | "NO_SUCH_ROOM"
  | "ROOM_LOCKED"
  | "OUTDATED"
  | "OUTCOME_UNKNOWN"
  | "REPLACED"
  | "SAVE_FAILED"
  | "RESTORE_FAILED"
  | "KICKED"
  | "TOO_SLOW"
  | "ROOM_FAILED"
  | "SERVER_FULL"
  | "FORBIDDEN"
  | "RATE_LIMITED"
  | "IDLE_TIMEOUT"
  | "SHUTTING_DOWN"
  | "UPSTREAM_FAILED";

/** Every error and warning of tickwire. Match on `code`; the message's wording may change. */
export class TickwireError extends Error {
  /** @internal Node prints this, which a bundler would change. */
  static override readonly name = "TickwireError";
  /** The same for every code. */
  override readonly name = "TickwireError";
  /** What went wrong. */
  readonly code: ErrorCode;
  /** The command that this is about, if any. */
  readonly cmd: Cmd | undefined;
  /** The server's own code for why it refused: an integer, or a word such as that of a room's `Refusal`. */
  declare readonly serverCode?: number | string;
  /** For `REQUEST_FAILED`: the whole reply. */
  declare readonly reply?: Record<string, unknown>;

  /** An error with this code. `details` gives its `cmd` and `cause`. */
  constructor(code: ErrorCode, message: string, details: { cmd?: Cmd; cause?: unknown } = {}) {
    super(message, details);
    this.code = code;
    this.cmd = details.cmd;
  }

  /** Each entry point of the package has a copy of this class, and `instanceof` holds across them. */
  static override [Symbol.hasInstance](value: unknown): value is TickwireError {
    const isOurs = (value as Partial<Error> | null | undefined)?.name === "TickwireError";
    return this === TickwireError ? isOurs : super[Symbol.hasInstance](value);
  }
}

/** @internal */
export function fail(code: ErrorCode, message: string, cmd?: Cmd): never {
  throw new TickwireError(code, message, { cmd });
}

/** @internal */
export function expectFunction(value: unknown, what: string): void {
  if (typeof value !== "function") fail("BAD_ARGUMENT", `${what} must be a function`);
}

/**
 * Any value in words, also one whose `toString` is missing or throws.
 * @internal
 */
export function describe(value: unknown): string {
  try {
    return String(value);
  } catch {
    return typeof value;
  }
}
