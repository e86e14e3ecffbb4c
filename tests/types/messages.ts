// Never run: `tsc` passes only if each type is inferred as stated, and each marked line is an error.
import { array, bytes, message, optional, type Infer, type Writer } from "tickwire";

type Same<A, B> = [A, B] extends [B, A] ? true : false;

export const Player = message("Player", 700, {
  id: "i32",
  gold: "u64",
  pos: { x: "f32", alive: "bool" },
  items: array({ name: "string", icon: optional("bytes") }, "u8"),
  save: bytes("u32"),
  nick: optional("string"),
});
export const Own = message("Own", "OWN", { encode: (n: number) => Uint8Array.of(n), decode: (body) => body.length });

interface Expected {
  id: number;
  gold: bigint;
  pos: { x: number; alive: boolean };
  items: { name: string; icon?: Uint8Array }[];
  save: Uint8Array;
  nick?: string;
}

export const inferred: [
  Same<Infer<typeof Player>, Expected>,
  Same<typeof Player.cmd, 700>,
  Same<Infer<typeof Own>, number>,
  Same<typeof Own.cmd, "OWN">,
] = [true, true, true, true];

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
  // @ts-expect-error there is no such type
  message("Bad", 1, { id: "int" });
  // @ts-expect-error a codec needs both directions
  message("Bad", 1, { encode: () => new Uint8Array() });
  // @ts-expect-error a count is unsigned
  array("u8", "i16");
}
