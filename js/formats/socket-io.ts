import type { CodecOptions, Link } from "../client/options.ts";
import { fail } from "../codec/error.ts";
import { HANDSHAKE, resolve, splitOptions, unlessRefused, type PerSession, type PresetOptions } from "./preset.ts";
import { SocketIoCodec } from "./socket-io-codec.ts";

/** What {@link socketIo} takes: the client's options, and these. */
export type SocketIoOptions = PresetOptions<"heartbeat" | "onConnect" | "resume"> & {
  /** The namespace to join. By default it is the path of `url`, as for `io(url)`, or `"/"` if that is a function. */
  namespace?: string;
  /** Where the server is mounted: `"/socket.io/"` by default. */
  path?: string;
  /** What the server reads as `socket.handshake.auth`. */
  auth?: PerSession<object>;
  /** Runs once the namespace has accepted the client. `id` is the server's `socket.id`. */
  onConnect?: (link: Link<"codec">, socket: { id: string }) => unknown;
};

/** Options for a Socket.IO server. A command is an event, and a body or a reply is the array of its arguments. */
export function socketIo(options: SocketIoOptions): CodecOptions {
  const [own, rest] = splitOptions(
    "socketIo",
    options,
    ["namespace", "path", "auth", "onConnect", "maxPacket"],
    ["format", "heartbeat", "resume"],
  );
  const { url } = rest;
  const { path = "/socket.io/", auth, onConnect, maxPacket } = own;
  // It is fixed now, since it is part of what the game sends before any address is found.
  const { namespace = typeof url === "function" ? "/" : parseUrl(url).pathname } = own;
  const mount = withSlash(checkPath(path, "path"));
  if (withSlash(checkPath(namespace, "namespace")) === mount && mount !== "/") {
    fail("BAD_OPTION", `the path of url is the namespace: leave out ${mount}, which the preset adds`);
  }

  function endpoint(address: unknown): string {
    const { origin, pathname, query } = parseUrl(address);
    if (pathname !== "/" && pathname !== namespace) {
      fail("BAD_OPTION", `url names the namespace ${pathname}, so the option namespace must too`);
    }
    return `${origin}${mount}?EIO=4&transport=websocket${query && `&${query}`}`;
  }

  const codecs = new WeakMap<Link<"codec">, SocketIoCodec>();
  return Object.assign(rest, {
    url: typeof url === "function" ? async () => endpoint(await url()) : endpoint(url),
    shouldReconnect: rest.shouldReconnect ?? unlessRefused,
    format(link: Link<"codec">) {
      const codec = new SocketIoCodec(link, namespace, maxPacket);
      codecs.set(link, codec);
      return codec;
    },
    async onConnect(link: Link<"codec">) {
      const [credentials] = await Promise.all([resolve(auth), codecs.get(link)?.opened]);
      const { sid } = (await link.request(HANDSHAKE, credentials, { reply: HANDSHAKE })) as { sid: string };
      await onConnect?.(link, { id: sid });
    },
  });
}

const withSlash = (path: string): string => (path.endsWith("/") ? path : `${path}/`);

function checkPath(path: unknown, name: string): string {
  if (typeof path === "string" && /^\/[^,?#]*$/.test(path)) return path;
  fail("BAD_OPTION", `${name} must begin with "/", and hold no "," or "?" or "#"`);
}

/** Without `URL`, which mini-game runtimes lack. */
function parseUrl(url: unknown): { origin: string; pathname: string; query: string } {
  const [, secure = "", host = "", pathname = "/", query = ""] =
    /^(?:http|ws)(s?):\/\/([^/?#]+)(\/[^?#]*)?(?:\?([^#]*))?/i.exec(String(url)) ??
    fail("BAD_OPTION", 'url must begin with http://, https://, ws:// or wss://, such as "https://example.com"');
  return { origin: `ws${secure}://${host}`, pathname, query };
}
