// A class cannot say "binary unless the format is JSON or text" of its own type parameter; overloads can.
import { Client as ClientClass } from "./client.ts";
import type { FormatKind } from "./formats.ts";
import type { ClientOptions, CodecOptions, TextualOptions } from "./options.ts";

/** A connection to a game server. It lives until `destroy()`. */
export type Client<Kind extends FormatKind = "binary"> = ClientClass<Kind>;

/** Makes clients, and keeps the shared one. */
export const Client: Pick<typeof ClientClass, "shared" | "destroyShared"> & {
  /** A closed client. `init()` must have finished. */
  new (options: ClientOptions): Client;
  /** A closed client whose handlers get parsed objects, or words. */
  new <Kind extends "json" | "text">(options: TextualOptions<Kind>): Client<Kind>;
  /** A closed client whose handlers get what its codec decodes. */
  new (options: CodecOptions): Client<"codec">;
  /** What `instanceof Client` narrows to. */
  readonly prototype: Client;
} = ClientClass;
