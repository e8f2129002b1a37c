import { gzipSync } from "fflate";
import { memoize } from "../text/memoize";

/** Base 85 in the characters `&` to `z`: denser than base64, and without the `{` that starts a Terraform template. */
const FIRST_DIGIT = 38;
const DECODE =
  "tr -d '\\n' <<'!' | od -An -vtu1 -w5 | LC_ALL=C awk " +
  `'{n=0;for(i=1;i<6;i++)n=n*85+$i-${FIRST_DIGIT};for(i=3;i>=0;i--)printf "%c",int(n/256^i)%256}'`;

function base85(bytes: Uint8Array): string {
  // gzip ignores the zeros that fill the last word.
  const words = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  let text = "";
  for (let offset = 0; offset < words.length; offset += 4) {
    const word = words.readUInt32BE(offset);
    text += String.fromCharCode(...[4, 3, 2, 1, 0].map((power) => FIRST_DIGIT + (Math.floor(word / 85 ** power) % 85)));
  }
  return text;
}

const pack = memoize((program) => {
  const text = base85(gzipSync(Buffer.from(program), { level: 9, mem: 12, mtime: 0 }));
  // MIME allows lines of 998 bytes.
  return text.replace(/.{995}(?=.)/g, "$&\n");
});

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
    `${DECODE} | gzip -d`,
    pack(program),
    "!",
    `} >"$f"`,
    `bash "$f" "\${1:-install}"`,
    ...(placeholders.length > 0 ? ["exit"] : []),
    ...placeholders.flatMap((placeholder, index) => [`#ivol ${index}`, placeholder]),
    "",
  ].join("\n");
}
