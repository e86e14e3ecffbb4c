// Reads the package's declarations as a user's compiler does: from dist/, through the exports of package.json.
import { readFileSync } from "node:fs";
import ts from "typescript";

export interface EntryPoint {
  /** What a game imports, such as `tickwire/slim`. */
  readonly name: string;
  /** Each exported name, after `type` if it has no value. */
  readonly exports: string[];
  /** What those need, exported or not, by name. What an earlier entry point has is left out. */
  readonly declarations: ts.Statement[];
}

interface Manifest {
  name: string;
  exports: Record<string, string | { types: string }>;
}

export function readEntryPoints(): EntryPoint[] {
  const manifest = JSON.parse(readFileSync("package.json", "utf8")) as Manifest;
  const entries = Object.entries(manifest.exports).flatMap(([path, target]) =>
    typeof target === "string" ? [] : [{ name: manifest.name + path.slice(1), types: target.types }],
  );
  const program = ts.createProgram(
    entries.map(({ types }) => types),
    { module: ts.ModuleKind.Preserve, types: [] },
  );
  const checker = program.getTypeChecker();
  const resolve = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const seen = new Set<ts.Node>();

  /** The symbol's statements that are new, and those of every name in them. */
  function reach(symbol: ts.Symbol): { name: string; statement: ts.Statement }[] {
    const { name, declarations = [] } = resolve(symbol);
    return declarations.flatMap((declaration) => {
      const statement = ts.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
      const file = declaration.getSourceFile();
      if (!ts.isStatement(statement) || statement.parent !== file || seen.has(statement)) return [];
      if (program.isSourceFileDefaultLibrary(file)) return [];
      seen.add(statement);
      const used = descendants(statement)
        .filter(ts.isIdentifier)
        .flatMap((word) => checker.getSymbolAtLocation(word) ?? []);
      return [{ name, statement }, ...used.flatMap(reach)];
    });
  }

  return entries.map(({ name, types }) => {
    const file = program.getSourceFile(types);
    const module = file && checker.getSymbolAtLocation(file);
    if (!module) throw new Error(`${types} is missing: run scripts/build`);
    const symbols = checker.getExportsOfModule(module).toSorted(byName);
    return {
      name,
      exports: symbols.map((symbol) => (isValue(symbol) ? symbol.name : `type ${symbol.name}`)),
      declarations: symbols
        .flatMap(reach)
        .toSorted(byName)
        .map(({ statement }) => statement),
    };
  });

  function isValue(symbol: ts.Symbol): boolean {
    const isTypeOnly = symbol.declarations?.some(ts.isTypeOnlyExportDeclaration);
    return !isTypeOnly && (resolve(symbol).flags & ts.SymbolFlags.Value) !== 0;
  }
}

/** The node and all that is inside it. */
export function descendants(node: ts.Node): ts.Node[] {
  const nodes = [node];
  node.forEachChild((child) => void nodes.push(...descendants(child)));
  return nodes;
}

/** The same in every locale. */
function byName(a: { name: string }, b: { name: string }): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}
