import { createReadStream, readFileSync, statSync } from "node:fs";
import { UserError } from "../text/user-error";
import { decodeText } from "./decode";

export type ByteStream = AsyncIterable<Buffer | string>;

/** A file's text, with the name that messages call it by. */
export interface Source {
  readonly name: string;
  readonly text: string;
  /** No message may quote the text. */
  readonly holdsSecrets?: boolean;
}

/** What a file should be, for messages, and how large it may be. */
export interface InputKind {
  /** With its article: `a manifest`. */
  readonly noun: string;
  readonly maxMegabytes: number;
}

/** What messages call a path from the command line, where `-` is standard input. */
export function sourceName(path: string): string {
  return path === "-" ? "(standard input)" : path;
}

/** Reads a file, a pipe or, for `-`, standard input. Stops as soon as the limit is passed. */
export async function readBytes(path: string, kind: InputKind, stdin: ByteStream): Promise<Buffer> {
  try {
    if (path !== "-" && isRegularFile(path, kind)) return readFileSync(path);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of path === "-" ? stdin : (createReadStream(path) as ByteStream)) {
      const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
      refuseAboveLimit((size += bytes.length), path, kind);
      chunks.push(bytes);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw fileError(error, "read", sourceName(path));
  }
}

export async function readSource(path: string, kind: InputKind, stdin: ByteStream): Promise<Source> {
  const name = sourceName(path);
  return { name, text: decodeText(await readBytes(path, kind, stdin), name) };
}

/** For constructs, which can't wait. */
export function readSourceSync(path: string, kind: InputKind): Source {
  try {
    if (!isRegularFile(path, kind)) throw new UserError(`${path} is not a regular file; expected ${kind.noun}.`);
    return { name: path, text: decodeText(readFileSync(path), path) };
  } catch (error) {
    throw fileError(error, "read", path);
  }
}

const FILE_FAULTS: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file or folder. Check the path",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EISDIR: "it is a folder. Name a file",
  ENOTDIR: "a part of the path is a file, not a folder",
  EEXIST: "a file is in the way",
  ENOSPC: "the disk is full",
  EROFS: "the filesystem is read-only",
};

/** A system call's failure as a message for the user. Any other error is returned as it is. */
export function fileError(error: unknown, action: "read" | "write", path: string): unknown {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (code === undefined || syscall === undefined) return error;
  return new UserError(`Can't ${action} ${path}: ${FILE_FAULTS[code] ?? code}.`);
}

function isRegularFile(path: string, kind: InputKind): boolean {
  const stats = statSync(path);
  refuseAboveLimit(stats.size, path, kind);
  return stats.isFile();
}

function refuseAboveLimit(size: number, path: string, kind: InputKind): void {
  if (size <= kind.maxMegabytes * 2 ** 20) return;
  throw new UserError(
    `${sourceName(path)} is larger than ${kind.maxMegabytes} MB, the limit for ${kind.noun}. ` +
      "Check that it is the right file, or split it.",
  );
}
