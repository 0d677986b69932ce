// Writes where the TypeScript compiler sends each call of a corpus, as JSONL for `score.py`.

import path from "node:path";
import ts from "typescript";

/** @typedef {{ file: string, line: number }} Definition */
/** @typedef {{ verdict: "repo" | "outside" | "unjudged", definitions: Definition[], reason: string | null }} Answer */
/** @typedef {ts.CallExpression | ts.NewExpression} Call */

const EXTENSIONS = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];

/**
 * Only the corpus's path mappings are kept: its other settings serve a build that is not there.
 * @param {string} corpus
 */
function createProgram(corpus) {
  const own = ts.readConfigFile(path.join(corpus, "tsconfig.json"), ts.sys.readFile).config?.compilerOptions;
  return ts.createProgram(ts.sys.readDirectory(corpus, EXTENSIONS, ["**/node_modules"]), {
    allowJs: true,
    checkJs: true,
    noEmit: true,
    strict: true,
    jsx: ts.JsxEmit.Preserve,
    target: ts.ScriptTarget.ESNext,
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    baseUrl: own?.paths && path.resolve(corpus, own.baseUrl ?? "."),
    paths: own?.paths,
    typeRoots: [path.join(import.meta.dirname, "../node_modules/@types")],
    types: ["node"],
  });
}

/**
 * @param {ts.Node} node
 * @returns {node is ts.ParenthesizedExpression | ts.AssertionExpression | ts.NonNullExpression | ts.SatisfiesExpression}
 */
function isWrapper(node) {
  return (
    ts.isParenthesizedExpression(node) ||
    ts.isAssertionExpression(node) ||
    ts.isNonNullExpression(node) ||
    ts.isSatisfiesExpression(node)
  );
}

/**
 * @param {ts.Node} node
 * @returns {ts.Node}
 */
function unwrap(node) {
  return isWrapper(node) ? unwrap(node.expression) : node;
}

/** @param {ts.Node} node */
function isCode(node) {
  return (
    ts.isFunctionDeclaration(node) ||
    ts.isFunctionExpression(node) ||
    ts.isArrowFunction(node) ||
    ts.isMethodDeclaration(node) ||
    ts.isConstructorDeclaration(node) ||
    ts.isClassLike(node)
  );
}

/**
 * The function or class that a declaration is, or gives its name to.
 * @param {ts.Node} node
 * @returns {ts.Node | undefined}
 */
function codeOf(node) {
  if (isCode(node)) return node;
  /** @type {ts.Node | undefined} */
  let value;
  if (ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node) || ts.isPropertyAssignment(node)) {
    value = node.initializer;
  } else if (ts.isExportAssignment(node)) {
    value = node.expression;
  } else if (ts.isBinaryExpression(node)) {
    value = node.right;
  } else if (ts.isPropertyAccessExpression(node) && ts.isBinaryExpression(node.parent)) {
    value = node.parent.right;
  }
  return value && isCode(unwrap(value)) ? unwrap(value) : undefined;
}

/**
 * Where a function or class is named: by itself and by what it is bound to, else where it starts.
 * @param {ts.Node} code
 * @returns {ts.Node[]}
 */
function namesOf(code) {
  if (ts.isConstructorDeclaration(code)) return [code, ...namesOf(code.parent)];
  let holder = code.parent;
  while (isWrapper(holder)) holder = holder.parent;
  const named = codeOf(holder) === code ? [code, holder] : [code];
  const names = named.flatMap((node) => {
    if (!ts.isBinaryExpression(node)) return /** @type {ts.NamedDeclaration} */ (node).name ?? [];
    return ts.isPropertyAccessExpression(node.left) ? node.left.name : node.left;
  });
  return names.length > 0 ? names : [code];
}

/** @param {ts.Node} declaration */
function isParameter(declaration) {
  return ts.isParameter(ts.isBindingElement(declaration) ? ts.walkUpBindingElementsAndPatterns(declaration) : declaration);
}

/**
 * @param {string} reason
 * @returns {Answer}
 */
function unjudged(reason) {
  return { verdict: "unjudged", definitions: [], reason };
}

/**
 * A line and a column in code points, both from 1.
 * @param {ts.SourceFile} file
 * @param {number} offset
 */
function position(file, offset) {
  const { line, character } = file.getLineAndCharacterOfPosition(offset);
  return [line + 1, [...file.text.slice(offset - character, offset)].length + 1];
}

class Oracle {
  /** @param {string} corpus */
  constructor(corpus) {
    this.corpus = corpus;
    this.program = createProgram(corpus);
    this.checker = this.program.getTypeChecker();
    this.files = new Set(this.program.getRootFileNames().flatMap((name) => this.program.getSourceFile(name) ?? []));
  }

  /** @param {ts.Node} node */
  isInRepo(node) {
    return this.files.has(node.getSourceFile());
  }

  /** @param {ts.Node} node */
  fileOf(node) {
    return path.relative(this.corpus, node.getSourceFile().fileName).replaceAll(path.sep, "/");
  }

  /**
   * @param {ts.Node | undefined} name
   * @returns {ts.Node[]}
   */
  declarationsOf(name) {
    const symbol = name && this.checker.getSymbolAtLocation(name);
    const isAlias = symbol && symbol.flags & ts.SymbolFlags.Alias;
    return (isAlias ? this.checker.getAliasedSymbol(symbol) : symbol)?.declarations ?? [];
  }

  /**
   * @param {ts.Node[]} code
   * @returns {Definition[]}
   */
  definitionsOf(code) {
    const overloads = code
      .flatMap((node) => (ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node) ? [node.name] : []))
      .flatMap((name) => this.declarationsOf(name).filter(isCode));
    const definitions = [...code, ...overloads].flatMap(namesOf).map((name) => ({
      file: this.fileOf(name),
      line: position(name.getSourceFile(), name.getStart())[0],
    }));
    return [...new Map(definitions.map((found) => [`${found.file}:${found.line}`, found])).values()];
  }

  /**
   * @param {Call} call
   * @returns {Answer}
   */
  judge(call) {
    const callee = unwrap(call.expression);
    const declarations = this.declarationsOf(ts.isElementAccessExpression(callee) ? callee.argumentExpression : callee);
    const isComputed = ts.isElementAccessExpression(callee) && !ts.isStringLiteralLike(callee.argumentExpression);
    const declared = isComputed ? [] : declarations;
    if (declared.some(isParameter)) return unjudged("parameter");

    const signature = this.checker.getResolvedSignature(call)?.declaration;
    const bySymbol = declared.flatMap((node) => codeOf(node) ?? []).filter((node) => this.isInRepo(node));
    const bySignature = signature && isCode(signature) && this.isInRepo(signature) ? [signature] : [];
    if (bySymbol.length + bySignature.length > 0) {
      const definitions = this.definitionsOf([...bySymbol, ...bySignature]);
      return { verdict: "repo", definitions, reason: bySymbol.length > 0 ? null : "by signature alone" };
    }
    if (declared.length > 0 && !declared.some((node) => this.isInRepo(node))) {
      const runsReceiver = ts.isPropertyAccessExpression(callee) && ["call", "apply"].includes(callee.name.text);
      return { verdict: "outside", definitions: [], reason: runsReceiver ? "call or apply" : null };
    }
    if (signature && this.isInRepo(signature)) return unjudged("type signature");
    return unjudged(declared.length > 0 ? "variable" : "no definition");
  }

  /** @param {ts.Node} node */
  visit(node) {
    if ((ts.isCallExpression(node) && !isImport(node)) || ts.isNewExpression(node)) {
      const [startLine, startCol] = position(node.getSourceFile(), node.getStart());
      const [endLine, endCol] = position(node.getSourceFile(), node.end);
      console.log(JSON.stringify({ file: this.fileOf(node), startLine, startCol, endLine, endCol, ...this.judge(node) }));
    }
    ts.forEachChild(node, (child) => this.visit(child));
  }
}

/** @param {ts.CallExpression} call */
function isImport({ expression }) {
  return expression.kind === ts.SyntaxKind.ImportKeyword || (ts.isIdentifier(expression) && expression.text === "require");
}

const [corpus, ...rest] = process.argv.slice(2);
if (!corpus || rest.length > 0 || !ts.sys.directoryExists(corpus)) {
  console.error("usage: node typescript_oracle.js CORPUS_FOLDER > oracle.jsonl");
  process.exit(2);
}
const oracle = new Oracle(path.resolve(corpus));
for (const file of oracle.files) oracle.visit(file);
