import { gzipSync } from "fflate";

/** Compresses with fflate, because the bytes that Node's own zlib produces differ between Node versions. */
function pack(program: string): string {
  const text = Buffer.from(gzipSync(Buffer.from(program), { level: 9, mtime: 0 })).toString("base64");
  // MIME allows lines of 998 bytes.
  return text.match(/.{1,996}/g)!.join("\n");
}

/**
 * Wraps the program in a script that unpacks and runs it. Values that are known only at apply follow the `exit`, where
 * the shell never reads them as code, whatever they turn out to be.
 */
export function selfExtracting(program: string, placeholders: readonly string[]): string {
  const readDeferred = [
    `for n in {0..${placeholders.length - 1}}; do`,
    `mapfile -t "deferred$n" < <(sed -n "/^#ivol $n$/,/^#ivol /{/^#ivol /d;/./p}" "$0")`,
    `declare -p "deferred$n"`,
    "done",
  ];
  return [
    "#!/bin/bash",
    "# ivol bootstrap",
    "set -eo pipefail",
    "f=$(mktemp)",
    `trap 'rm "$f"' EXIT`,
    "{ echo '#!/bin/bash'",
    ...(placeholders.length > 0 ? readDeferred : []),
    "base64 -d <<'!' | gzip -d",
    pack(program),
    "!",
    `} >"$f"`,
    `bash "$f" "\${1:-install}"`,
    ...(placeholders.length > 0 ? ["exit"] : []),
    ...placeholders.flatMap((placeholder, index) => [`#ivol ${index}`, placeholder]),
    "",
  ].join("\n");
}
