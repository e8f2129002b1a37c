/** One MIME entity as it is sent: its header lines, an empty line, and its body. */
export type Entity = string;

export function entity(name: string, type: string, body: string, encoding?: "base64"): Entity {
  const headers = [`Content-Type: ${type}; charset="utf-8"`, `Content-Disposition: attachment; filename="${name}"`];
  if (encoding === undefined) return [...headers, "", body].join("\n");
  const lines = Buffer.from(body).toString("base64").replace(/.{76}/g, "$&\n");
  return [...headers, "Content-Transfer-Encoding: base64", "", lines].join("\n");
}

export function multipart(entities: readonly Entity[]): string {
  let boundary = "ivol";
  while (entities.some((each) => each.includes(`--${boundary}`))) boundary += "=";
  const parts = entities.map((each) => `--${boundary}\n${each}\n`).join("");
  return `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${boundary}"\n\n${parts}--${boundary}--\n`;
}

/** The boundary that a multipart document's own headers name. */
export function boundaryOf(document: string): string | undefined {
  const headers = /^(?:[\w-]+:.*\r?\n(?:[ \t].*\r?\n)*)+/.exec(document)?.[0].replace(/\r?\n[ \t]/g, " ") ?? "";
  const match = /^content-type:\s*multipart\/.*?\bboundary=(?:"([^"]+)"|([^\s;]+))/im.exec(headers);
  return match?.[1] ?? match?.[2];
}

/** The innermost entities of a document, untouched. nodeadm finds its part only at the top level. */
export function flatten(document: string): Entity[] {
  const boundary = boundaryOf(document);
  if (boundary === undefined) return [document];
  const parts: string[][] = [];
  for (const line of document.split("\n")) {
    if (line.trimEnd() === `--${boundary}--`) break;
    if (line.trimEnd() === `--${boundary}`) parts.push([]);
    else parts.at(-1)?.push(line);
  }
  return parts.flatMap((lines) => flatten(lines.join("\n").replace(/\r$/, "")));
}
