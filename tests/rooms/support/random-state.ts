// Random field types, each with a way to make a value, to edit one, and to say what a page should have of it.
import { angle, array, enumOf, fixed, map, optional } from "tickwire/protocol";

export function randomTypes({ random, pick }) {
  const leaf = (field, make, view = (value) => value) => ({ field, make, edit: make, view });
  const text = () => pick("", "a", "\ufeffb", "__proto__", "é🂡", "\0");
  const keys = { u32: () => pick(0, 1, 2, 3, 4, 5, 2 ** 32 - 1), string: text };
  const leaves = [
    leaf("u8", () => random(256)),
    leaf("i32", () => pick(-(2 ** 31), 2 ** 31 - 1, random(9))),
    leaf("u64", () => pick(0n, 2n ** 64n - 1n, BigInt(random(9)))),
    leaf("i64", () => pick(-(2n ** 63n), -1n, BigInt(random(9)))),
    leaf("f32", () => pick(Infinity, 0, random(999) / 7), Math.fround),
    leaf("f64", () => pick(-Infinity, 5e-324, random(999) / 7)),
    leaf("bool", () => pick(true, false)),
    leaf("string", text),
    leaf(enumOf("x", "y", "z"), () => pick("x", "y", "z")),
    leaf(
      fixed(0.1),
      () => (random(999) - 500) / 7,
      (value) => Math.round(value * 10) / 10 + 0,
    ),
    leaf(
      angle(2),
      () => (random(17) - 8) * (Math.PI / 2),
      (value) => (((Math.round(value / (Math.PI / 2)) + 10) % 4) - 2) * (Math.PI / 2),
    ),
    {
      ...leaf(
        "bytes",
        () => new Uint8Array(random(3)),
        (value) => value.slice(),
      ),
      edit: (value) => (random(2) ? value.fill(random(3)) : new Uint8Array(random(3))),
    },
  ];

  function record(inner) {
    const members = ["a", "b", "c"].slice(random(3)).map((name) => [name, inner()]);
    const each = (of) => Object.fromEntries(members.map(([name, type]) => [name, of(type, name)]));
    return {
      field: each((type) => type.field),
      make: () => ({ undeclared: 1, ...each((type) => type.make()) }),
      edit(value) {
        const [name, type] = pick(...members);
        return Object.assign(random(2) ? value : { ...value }, { [name]: type.edit(value[name]) });
      },
      view: (value) => each((type, name) => type.view(value[name])),
    };
  }

  const list = (element) => ({
    field: array(element.field),
    make: () => Array.from({ length: random(4) }, element.make),
    edit(value) {
      const index = random(value.length);
      if (value.length === 0) return [element.make()];
      pick(
        () => value.splice(index, 1),
        () => value.splice(index, 0, element.make()),
        // One object in two places.
        () => value.push(value[index]),
        () => value.reverse(),
        () => (value[index] = element.edit(value[index])),
      )();
      return value;
    },
    view: (value) => value.map(element.view),
  });

  const maybe = (inner) => ({
    takesNoRule: inner.isMap ?? inner.takesNoRule,
    field: optional(inner.field),
    make: () => pick(undefined, null, inner.make(), inner.make()),
    edit: (value) => (value == null ? inner.make() : random(4) ? inner.edit(value) : undefined),
    view: (value) => (value == null ? undefined : inner.view(value)),
  });

  function table(inner, key = pick("u32", "string")) {
    return {
      isMap: true,
      field: map(key, inner.field),
      make: () => new Map(Array.from({ length: random(4) }, () => [keys[key](), inner.make()])),
      edit(value) {
        const name = keys[key]();
        if (!value.has(name)) return value.set(name, inner.make());
        if (random(8) === 0) return new Map([...value].reverse());
        return random(4) === 0 && value.delete(name) ? value : value.set(name, inner.edit(value.get(name)));
      },
      view: (value) => new Map([...value].map(([name, entry]) => [name, inner.view(entry)])),
    };
  }

  return function type(depth) {
    const inner = () => type(depth - 1);
    const compounds = [
      () => record(inner),
      () => list(inner()),
      () => maybe(inner()),
      () => table(inner()),
      () => table(inner()),
    ];
    return depth === 0 || random(5) === 0 ? pick(...leaves) : pick(...compounds)();
  };
}
