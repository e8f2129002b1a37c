import { UserError } from "../text/user-error";

/** The text of a file as people save it: UTF-8 or UTF-16, with or without a byte order mark. */
export function decodeText(bytes: Buffer, name: string): string {
  const encoding = detectEncoding(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lenient = new TextDecoder(encoding).decode(bytes);
    const line = lenient.slice(0, lenient.indexOf("\uFFFD")).split("\n").length;
    throw new UserError(
      `${name}:${line}: this is not valid ${encoding.toUpperCase()} text. ` +
        "The file is binary, cut off, or in a legacy encoding such as Windows-1252. Save it as UTF-8.",
    );
  }
}

/** A text in the encoding of these bytes, with a byte order mark if they have one. */
export function encodeLike(bytes: Buffer, text: string): Buffer {
  const encoding = detectEncoding(bytes);
  const hasMark = new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes.subarray(0, 4)).startsWith("\uFEFF");
  const encoded = Buffer.from(hasMark ? `\uFEFF${text}` : text, encoding === "utf-8" ? "utf8" : "utf16le");
  return encoding === "utf-16be" ? encoded.swap16() : encoded;
}

/** Without a byte order mark, UTF-16 shows as a zero byte beside each of the first ASCII characters. */
function detectEncoding([a, b, c, d]: Buffer): "utf-8" | "utf-16le" | "utf-16be" {
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && c && d === 0)) return "utf-16le";
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return "utf-16be";
  return "utf-8";
}

/** Files joined with `cat` keep their byte order marks, and old Macs end lines with a bare CR. */
export function withPlainLines(text: string): string {
  return text.replace(/^\uFEFF/gm, "").replace(/\r(?!\n)/g, "\n");
}
