import { readdir, stat } from "node:fs/promises";
import { join, parse, sep } from "node:path";
import { isAbsent, messageOf, RdpError } from "../../../protocol/errors.ts";
import { readSmallFile } from "../../../protocol/regular-file.ts";
import { compilePattern } from "../../name-pattern.ts";
import { linesOf } from "../numbered-lines.ts";

/** One line of an ssh_config file. */
export interface Line {
  /** In lower case. */
  keyword: string;
  words: string[];
  /** All that follows the keyword, as it was written, for a shell to read. */
  rest: string;
  /** `file:line` */
  source: string;
}

const MAX_LINE_LENGTH = 16_384;
const MAX_CONFIG_BYTES = 4 * 1024 * 1024;

export function badLine({ source }: Pick<Line, "source">, problem: string): RdpError {
  return new RdpError("usage", `${source}: ${problem}.`, "Correct that, or pass --ssh-config none.");
}

export function unsupportedLine({ source }: Line, what: string, instead: string): RdpError {
  return new RdpError(
    "unsupported",
    `${source}: rdp-cli does not support ${what}.`,
    `${instead}, or name another file with --ssh-config.`,
  );
}

/** A file that the user has not `named` may be absent, but must not be open to others: it can run commands. */
export async function readLines(path: string, isNamed: boolean): Promise<Line[]> {
  let text: string;
  try {
    const stats = await stat(path);
    if (!isNamed && !stats.isFile()) return [];
    // On Windows, Node sees neither owners nor access lists.
    if (!isNamed && process.getuid && (stats.mode & 0o002 || ![0, process.getuid()].includes(stats.uid)))
      throw new Error("another account owns it or can write to it");
    text = await readSmallFile(path, MAX_CONFIG_BYTES);
  } catch (error) {
    if (!isNamed && isAbsent(error)) return [];
    throw badLine({ source: `Cannot use the SSH configuration ${path}` }, messageOf(error));
  }
  return linesOf(text)
    .flatMap(([line, number]) => {
      const [, keyword = "", rest = ""] = /^([^\s=]*)\s*=?\s*(.*)$/s.exec(line.trim()) ?? [];
      if (!keyword || keyword.startsWith("#")) return [];
      const source = `${path}:${number}`;
      if (rest.length > MAX_LINE_LENGTH)
        throw badLine({ source }, `the line is over ${MAX_LINE_LENGTH} characters`);
      const words = split(rest);
      if (!words) throw badLine({ source }, "a quote is not closed");
      if (words.length === 0) throw badLine({ source }, "a value must follow the keyword");
      return [{ keyword: keyword.toLowerCase(), words, rest, source }];
    })
    .toArray();
}

function split(text: string): string[] | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let quote = "";
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (!quote && (character === " " || character === "\t")) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    if (word === undefined && character === "#") break;
    word ??= "";
    if (character === "\\" && (quote ? /['"\\]/ : /['"\\ ]/).test(text.charAt(at + 1))) word += text[++at];
    else if (character === quote) quote = "";
    else if (!quote && (character === '"' || character === "'")) quote = character;
    else word += character;
  }
  if (word !== undefined) words.push(word);
  return quote ? undefined : words;
}

/** The paths that an absolute pattern of `Include` stands for, in order. */
export async function glob(pattern: string): Promise<string[]> {
  const { root } = parse(pattern);
  let paths = [root];
  for (const part of pattern.slice(root.length).split(sep)) {
    const below = async (folder: string): Promise<string[]> => {
      const names = /[*?[]/.test(part) ? namesLike(part, await readdir(folder).catch(() => [])) : [part];
      return names.map((name) => join(folder, name));
    };
    paths = (await Promise.all(paths.map(below))).flat();
  }
  return paths;
}

function namesLike(pattern: string, names: string[]): string[] {
  const matcher = compilePattern(pattern);
  return names
    .filter((name) => (pattern.startsWith(".") || !name.startsWith(".")) && matcher.test(name))
    .sort();
}
