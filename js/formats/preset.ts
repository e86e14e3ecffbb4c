// What the presets share. They take only types from the client, so that they work with either of its builds.
import type { ClientOptions } from "../client/options.ts";
import { fail, type TickwireError } from "../codec/error.ts";

/** The client's options, less those that a preset sets itself. */
export type PresetOptions<Taken extends keyof ClientOptions = never> = Omit<
  ClientOptions<"codec">,
  "format" | Taken
> & {
  /** The size of the largest frame: 1 MiB by default. */
  maxPacket?: number;
};

/** A value, or a function that finds it afresh for each session. */
export type PerSession<T> = T | (() => T | PromiseLike<T>);

/**
 * The command of a handshake, and of its answer.
 * @internal
 */
export const HANDSHAKE = "$handshake";

/**
 * Splits the game's options into the preset's own and the client's. They may be a class's instance, so inherited
 * members count, and functions keep their `this`.
 * @internal
 */
export function splitOptions<Options extends object, Own extends keyof Options>(
  preset: string,
  options: Options,
  own: Own[],
  refused: string[],
): [own: Pick<Options, Own>, rest: Omit<Options, Own>] {
  if (Object(options) !== options) fail("BAD_OPTION", `${preset} takes an object of options, such as { url }`);
  const taken = {};
  // The client looks for misspelt names only in a plain object, since an instance's other members are its state.
  const rest = Object.create(Reflect.getPrototypeOf(options)) as object;
  for (const name of memberNames(options)) {
    const member: unknown = Reflect.get(options, name);
    if (member === undefined) continue;
    if (refused.includes(name)) fail("BAD_OPTION", `${preset} takes no ${name}`);
    const value: unknown = typeof member === "function" ? member.bind(options) : member;
    const property = { value, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(own.includes(name as Own) ? taken : rest, name, property);
  }
  return [taken as Pick<Options, Own>, rest as Omit<Options, Own>];
}

function memberNames(object: object): string[] {
  const parent = Reflect.getPrototypeOf(object);
  const inherited = parent && Reflect.getPrototypeOf(parent) ? memberNames(parent) : [];
  return [...Object.getOwnPropertyNames(object), ...inherited].filter((name) => name !== "constructor");
}

/** @internal */
export async function resolve<T>(source: PerSession<T>): Promise<T> {
  return typeof source === "function" ? (source as () => T | PromiseLike<T>)() : source;
}

/**
 * For `shouldReconnect`: a server that refused the handshake would only do so again.
 * @internal
 */
export function unlessRefused({ error }: { error: TickwireError | undefined }): boolean {
  const cause = error?.cause as Partial<TickwireError> | undefined;
  return !(cause?.code === "REQUEST_FAILED" && cause.cmd === HANDSHAKE);
}
