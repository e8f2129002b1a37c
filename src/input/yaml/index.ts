import type { YamlDocument } from "./document";
import { parseGenerated } from "./generated";
import { parseHandwritten } from "./handwritten";

/**
 * The `yaml` package takes all that people write by hand, but needs seconds and 70 MB for each MB. `js-yaml` is twenty
 * times as fast, but refuses forms that only people write, such as a `]` under the start of its key.
 */
const MAX_HANDWRITTEN = 2 ** 20;

/** The documents in YAML or JSON text, whose lines end in LF or CRLF. */
export function parseYaml(text: string): YamlDocument[] {
  return text.length <= MAX_HANDWRITTEN ? parseHandwritten(text) : parseGenerated(text);
}
