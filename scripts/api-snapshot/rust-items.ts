// Trims what scripts/rust-api prints, so that a line changes only when the API does.

const NOISE = [
  // These come and go with the compiler's version. `Send` and `Sync` stay, since games rely on them.
  /^impl.* !?core::\S+::(Freeze|Unpin|UnsafeUnpin|(Ref)?UnwindSafe|StructuralPartialEq) for /,
  // The line of a standard trait's impl says all that its method would.
  /^pub fn [^(]+::(clone|eq|cmp|partial_cmp|hash|fmt|drop|default|from)[(<]/,
  // How methods are spread over plain impl blocks means nothing to a user.
  /^impl \S+$/,
  // The trait `Part` is internal, but rustdoc sees only that the module which exports it is hidden.
  /::wording::Part for |::add_to\(/,
];

/** Moving a type between private modules breaks nothing. */
const MODULES = /\b(core|alloc|tickwire\w*)::([a-z_0-9]+::)*(?=[A-Z])/g;

/** Where a type, trait, module or free function begins. Its members follow. */
const DEFINITION = /^(?=(?:#\[.*\] )?pub (?:(?:struct|enum|trait|mod) |fn \w+::[a-z]\w*[(<]|type \w+::[\w<>, ]+ =))/m;

export function tidyRustItems(items: string): string[] {
  return items.split(DEFINITION).flatMap((group) => {
    const [definition = "", ...members] = group.trimEnd().split("\n");
    const kept = members.filter((member) => !NOISE.some((noise) => noise.test(member)));
    const short = kept.map((member) => (member.startsWith("pub use ") ? member : member.replace(MODULES, "")));
    return ["", definition, ...[...new Set(short)].sort()];
  });
}
