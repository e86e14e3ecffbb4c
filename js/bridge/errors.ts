import { TickwireError, type Cmd, type ErrorCode } from "../codec/error.ts";
import { parseJson } from "../codec/json.ts";
import { decodeText } from "../codec/strings.ts";

const made = /* @__PURE__ */ new WeakSet<object>();

/**
 * Whether the core made this error, and so has thrown it in good order.
 * @internal
 */
export function isCoreError(thrown: unknown): boolean {
  return made.has(thrown as object);
}

/**
 * Makes an error for `src/js/values.rs`.
 * @internal
 */
export function makeError(
  code: ErrorCode,
  message: string,
  details: { cmd?: Cmd; cause?: unknown; serverCode?: number; reply?: Uint8Array },
): TickwireError {
  const error = new TickwireError(code, message, details);
  made.add(error);
  if (!details.reply) return error;
  Object.assign(error, { serverCode: details.serverCode });
  try {
    return Object.assign(error, { reply: parseJson(decodeText(details.reply)) });
  } catch {
    // Only its error member was valid JSON, and that is reported.
    return error;
  }
}
