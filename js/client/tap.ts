import type { Cmd } from "../codec/error.ts";
import type { MessageType } from "../codec/message.ts";
import type { Reader } from "../codec/reader.ts";

/** A packet as a tap sees it: a received one just before its dispatch, and a sent one as the game makes it. */
export interface TappedPacket {
  /** Whether it was received or sent. */
  readonly direction: "in" | "out";
  /** Its command. */
  readonly cmd: Cmd;
  /** A copy of its body, on the game's side of any transform. With a codec it is the whole frame, deciphered. */
  readonly body: Uint8Array;
  /** With a codec: the body as the game gave it, or gets it. */
  readonly value?: unknown;
  /** The name of the receiver whose handler gets it, if one does. */
  readonly receiver?: string;
  /** The typed message that it is sent or handled as, if any. */
  readonly type?: MessageType<unknown>;
  /** A new reader over the body, in the format's encoding. */
  reader(): Reader;
}
