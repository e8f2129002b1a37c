import { chmodSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { UserError } from "../text/user-error";
import { decodeText, encodeLike } from "./decode";
import { fileError, type Source } from "./read";

/** Writes a file in one step, so that a failure leaves the earlier one whole. */
export function replaceFile(path: string, text: string | Buffer, mode?: number): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    try {
      writeFileSync(draft, text, { mode });
      // The umask has taken some permissions away.
      if (mode !== undefined) chmodSync(draft, mode);
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  } catch (error) {
    throw fileError(error, "write", path);
  }
}

/** Gives a file that was read earlier a new text. Its encoding, its permissions and any link to it stay. */
export function rewriteFile({ name, text: before }: Source, text: string): void {
  try {
    const path = realpathSync(name);
    whileLocked(path, () => {
      const bytes = readFileSync(path);
      if (decodeText(bytes, name) !== before) throw new UserError(`${name} has changed meanwhile. Run this again.`);
      replaceFile(path, encodeLike(bytes, text), statSync(path).mode);
    });
  } catch (error) {
    throw fileError(error, "write", name);
  }
}

/** Without the lock, two runs could both find the file unchanged, and the second would overwrite the first's edit. */
function whileLocked(path: string, work: () => void): void {
  const lock = `${path}.lock`;
  try {
    writeFileSync(lock, "", { flag: "wx" });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    throw new UserError(
      `Another run is editing ${path}. Run this again. If no other is running, delete ${lock} first.`,
    );
  }
  try {
    work();
  } finally {
    rmSync(lock, { force: true });
  }
}

/** Writes a file that is not there yet, and fails if it is. */
export function createFile(path: string, text: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: "wx" });
  } catch (error) {
    throw fileError(error, "write", path);
  }
}
