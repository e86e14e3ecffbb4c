// Which of the platform's classes, functions and members a source file names, as entries of MDN's compatibility data.
import compat from "@mdn/browser-compat-data" with { type: "json" };
import ts from "typescript";

const GLOBALS = [compat.javascript.builtins, compat.api, compat.webassembly.api];

function entryOf(owner: string, member: string) {
  const name = owner.replace(/^Readonly|Constructor$/, "");
  const names = [name, /\dArray$/.test(name) && "TypedArray"];
  const classes = GLOBALS.flatMap((scope) => names.map((name) => scope[name]));
  return classes.map((found) => found?.[member] ?? found?.[`${member}_static`]).find(Boolean);
}

/** Gives the entries by name, such as `Array.findLast`, for these files and all that they import. */
export function apisOf(files: string[]): Map<string, object> {
  const lib = ["lib.esnext.d.ts", "lib.dom.d.ts"];
  const options = { lib, types: [], allowJs: true, target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.Preserve };
  const program = ts.createProgram(files, options);
  const checker = program.getTypeChecker();
  const apis = new Map();

  function visit(node: ts.Node) {
    if (ts.isTypeNode(node) && !ts.isExpressionWithTypeArguments(node)) return;
    node.forEachChild(visit);
    const declaration = ts.isIdentifier(node) && checker.getSymbolAtLocation(node)?.valueDeclaration;
    if (!declaration || !program.isSourceFileDefaultLibrary(declaration.getSourceFile())) return;
    const { parent, text } = node;
    if (ts.isPropertyAccessExpression(parent) && parent.name === node) {
      // The data lists an inherited member under the class that declares it, and a mixin's under those that have it.
      const type = checker.getApparentType(checker.getTypeAtLocation(parent.expression));
      for (const owner of [declaration.parent.name?.text ?? "", type.symbol?.name ?? ""]) {
        apis.set(`${owner.replace(/Constructor$/, "")}.${text}`, entryOf(owner, text));
      }
    } else {
      apis.set(text, [...GLOBALS, compat.api.Window].map((scope) => scope[text]).find(Boolean));
    }
  }
  for (const file of program.getSourceFiles()) if (!file.isDeclarationFile) visit(file);
  return new Map([...apis].filter(([, entry]) => entry?.__compat));
}

/** The oldest version of a browser that has the entry without a flag or a prefix. */
export function firstVersion(entry, browser: string): number {
  const versions = [entry.__compat.support[browser]]
    .flat()
    .filter((support) => !(support.flags || support.prefix || support.alternative_name))
    .map(({ version_added }) => Number.parseFloat(String(version_added).replace("≤", "")) || Infinity);
  return Math.min(...versions);
}
