import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { valueAt } from "../text/parsed";
import { fileError } from "./read";

/** The blocks of which a Terraform module may have only one, each with the file that has it. */
export interface SoleBlocks {
  /** The AWS provider's configuration with no alias. */
  readonly provider?: string;
  readonly requiredProviders?: string;
  readonly backend?: string;
}

type Found = Readonly<Record<keyof SoleBlocks, boolean>>;

/** Looks through a folder's Terraform files, apart from `own`. An override file adds to a block, and is no second one. */
export function soleBlocksIn(folder: string, own: string): SoleBlocks {
  try {
    const files = (existsSync(folder) ? readdirSync(folder) : [])
      .filter((name) => /^[^.].*\.(tf|tofu)(\.json)?$/.test(name) && name !== own && !/(^|_)override\./.test(name))
      .map((name) => {
        const text = readFileSync(join(folder, name), "utf8").replace(/^\uFEFF/, "");
        return { name, found: name.endsWith(".json") ? inJson(text) : inHcl(text) };
      });
    const fileWith = (block: keyof Found): string | undefined => files.find(({ found }) => found[block])?.name;
    return {
      provider: fileWith("provider"),
      requiredProviders: fileWith("requiredProviders"),
      backend: fileWith("backend"),
    };
  } catch (error) {
    throw fileError(error, "write", join(folder, own));
  }
}

const HEREDOC_STRING_OR_COMMENT = /<<-?(\w+)\r?\n[^]*?^\s*\1\b|"(?:[^"\\\n]|\\.)*"|(?:#|\/\/).*|\/\*[^]*?\*\//gm;

function inHcl(text: string): Found {
  const code = text.replace(HEREDOC_STRING_OR_COMMENT, (match) =>
    match === '"aws"' ? "aws" : match[0] === '"' ? "_" : " ",
  );
  const providers = code.split(/^\s*(?=(?:provider|resource|data|module|locals|variable|output)\s[^=]*?\{)/m);
  return {
    provider: providers.some((block) => /^provider\s+aws\s*\{/.test(block) && !/\balias\s*=/.test(block)),
    requiredProviders: /\brequired_providers\s*\{/.test(code),
    backend: /\bterraform\s*\{[^]*\b(backend\s+\w+|cloud)\s*\{/.test(code),
  };
}

/** In JSON, any block may be an object or a list of them. A file that is no JSON is Terraform's to report. */
function inJson(text: string): Found {
  const blocksAt = (value: unknown, ...path: string[]): unknown[] =>
    path.reduce((blocks, name) => blocks.flatMap((block) => valueAt(block, name) ?? []), [value].flat());
  try {
    const file: unknown = JSON.parse(text);
    return {
      provider: blocksAt(file, "provider", "aws").some((block) => valueAt(block, "alias") === undefined),
      requiredProviders: blocksAt(file, "terraform", "required_providers").length > 0,
      backend: ["backend", "cloud"].some((name) => blocksAt(file, "terraform", name).length > 0),
    };
  } catch {
    return { provider: false, requiredProviders: false, backend: false };
  }
}
