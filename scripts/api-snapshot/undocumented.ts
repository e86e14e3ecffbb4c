// Fails if a public TypeScript declaration, or a member of one, has no doc comment.
import { relative } from "node:path";
import ts from "typescript";
import { descendants, readEntryPoints } from "./declarations.ts";

function needsComment(node: ts.Node): boolean {
  if (ts.isStatement(node)) return true;
  if (!ts.isClassElement(node) && !ts.isTypeElement(node)) return false;
  // Editors show a getter's comment for its setter too.
  if (ts.isSetAccessor(node) || (node.name && ts.isPrivateIdentifier(node.name))) return false;
  return !ts.isTypeLiteralNode(node.parent) || isOwnType(node.parent);
}

/** Whether an object type is what a name stands for. Inside a signature or a lookup, the enclosing comment covers it. */
function isOwnType({ parent }: ts.Node): boolean {
  const isPart = ts.isUnionTypeNode(parent) || ts.isIntersectionTypeNode(parent) || ts.isParenthesizedTypeNode(parent);
  if (isPart) return isOwnType(parent);
  return ts.isTypeAliasDeclaration(parent) || ts.isVariableDeclaration(parent) || ts.isPropertySignature(parent);
}

function hasComment(node: ts.Node): boolean {
  const commented = ts.isVariableStatement(node) ? node.declarationList.declarations : [node];
  return commented.flatMap((part) => ts.getJSDocCommentsAndTags(part)).some((doc) => ts.isJSDoc(doc) && doc.comment);
}

const nodes = readEntryPoints().flatMap(({ declarations }) => declarations.flatMap(descendants));
for (const node of nodes.filter((node) => needsComment(node) && !hasComment(node))) {
  const source = relative("dist", node.getSourceFile().fileName).replace(".d.ts", ".ts");
  console.error(`js/${source}: no doc comment on ${node.getText().replace(/\n.*/s, "")}`);
  process.exitCode = 1;
}
