// Never run: `tsc` passes only if each type is inferred as stated, and each marked line is an error.
import {
  array,
  bytes,
  enumOf,
  map,
  message,
  optional,
  type Infer,
  type MessageCodec,
  type MessageType,
  type Writer,
} from "tickwire";

type Same<A, B> = [A, B] extends [B, A] ? true : false;

export const Player = message("Player", 700, {
  id: "i32",
  gold: "u64",
  pos: { x: "f32", alive: "bool" },
  items: array({ name: "string", icon: optional("bytes") }, "u8"),
  save: bytes("u32"),
  nick: optional("string"),
  team: enumOf("red", "blue"),
  scores: map("string", { points: "zigzag", total: "varint64" }),
  seats: map("u32", "varint", "varint"),
});
export const Own = message("Own", "OWN", { encode: (n: number) => Uint8Array.of(n), decode: (body) => body.length });
declare const codec: MessageCodec<string>;
export const Given = message("Given", 1, codec);
export const Named = message<string>("Named", 2, { encode: (text) => Uint8Array.of(text.length), decode: () => "" });
export const Empty = message("Empty", 3, {});
export const Annotated: MessageType<{ id: number }> = message("Annotated", 4, { id: "u8" });

interface Expected {
  id: number;
  gold: bigint;
  pos: { x: number; alive: boolean };
  items: { name: string; icon?: Uint8Array }[];
  save: Uint8Array;
  nick?: string;
  team: "red" | "blue";
  scores: Map<string, { points: number; total: bigint }>;
  seats: Map<number, number>;
}

export const inferred: [
  Same<Infer<typeof Player>, Expected>,
  Same<typeof Player.cmd, 700>,
  Same<Infer<typeof Own>, number>,
  Same<typeof Own.cmd, "OWN">,
  Same<Infer<typeof Given>, string>,
  Same<Infer<typeof Named>, string>,
  Same<typeof Empty extends MessageType<infer T> ? (unknown extends T ? "unknown" : keyof T) : null, never>,
] = [true, true, true, true, true, true, true];

export function mistakes(writer: Writer, player: Expected) {
  Player.write(writer, player);
  // @ts-expect-error a field is missing
  Player.write(writer, { id: 1 });
  // @ts-expect-error a nested field has the wrong type
  Player.write(writer, { ...player, pos: { x: "1", alive: true } });
  // @ts-expect-error an optional field has the wrong type
  Player.write(writer, { ...player, nick: 1 });
  // @ts-expect-error a field is misspelt
  Player.write(writer, { ...player, nik: "ada" });
  // @ts-expect-error the codec takes a number
  Own.write(writer, "1");
  // @ts-expect-error the enum has no such name
  Player.write(writer, { ...player, team: "green" });
  message("Bad", 1, {
    name: "string",
    // @ts-expect-error there is no such type, and the error is on this line
    id: "int",
    pos: {
      // @ts-expect-error likewise within a record
      x: "float",
    },
  });
  // @ts-expect-error a type argument is for a codec, and fields would not be checked against it
  message<string>("Bad", 1, { id: "u8" });
  // @ts-expect-error a key is a "u32" or a "string"
  map("f32", "u8");
  // @ts-expect-error a codec needs both directions
  message("Bad", 1, { encode: () => new Uint8Array() });
  // @ts-expect-error a count is unsigned
  array("u8", "i16");
}
