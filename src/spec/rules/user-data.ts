import { quoted } from "../../text/wording";
import { GUEST_SCRIPT_NAME } from "../instances/defaults";
import type { UserDataPart } from "../instances/types";
import { ifKnown } from "../unknown-value";
import { preparesDisks } from "./guest-image";
import { each, rulesFor } from "./rule";

/** cloud-init runs the scripts of these types in a stage of their own, before all others. */
const EARLY_TYPE = /^text\/x-shellscript-per-(boot|instance|once)$/;
/** cloud-init takes a part of these types for what its first line says. */
const SNIFFED_TYPE = /^text\/(plain|x-not-multipart|jinja2)$/;
const SCRIPT_START = /^\s*(## template: jinja.*\n\s*)?#!/i;
/** The headers and the first lines of each entity in a multipart document. */
const ENTITY = /^--.+\n((?:.+\n)+)\n(?=(.*\n?.*))/gm;

/** The parts within a multipart one, which keep their own names. One with no name is called `part-NNN`. */
function innerParts(content: string): UserDataPart[] {
  return [...content.replaceAll("\r\n", "\n").matchAll(ENTITY)].map(([, headers = "", start = ""]) => ({
    name: /\b(?:file)?name="?([^";\n]+)/i.exec(headers)?.[1] ?? "part",
    type: /^content-type:\s*([^\s;]+)/im.exec(headers)?.[1] ?? "text/plain",
    content: start,
  }));
}

/** cloud-init drops most punctuation from a script's name, and runs the scripts in the order of their code points. */
function earlyField(part: UserDataPart): "name" | "type" | undefined {
  const type = part.type.toLowerCase();
  if (EARLY_TYPE.test(type)) return "type";
  const isScript = type === "text/x-shellscript" || (SNIFFED_TYPE.test(type) && SCRIPT_START.test(part.content));
  return isScript && part.name.replace(/[^\w.()-]/g, "") <= GUEST_SCRIPT_NAME ? "name" : undefined;
}

export const USER_DATA_RULES = rulesFor(each("additionalUserData"), [
  {
    name: "script-before-disks",
    severity: "warning",
    summary: `In a group with disks to prepare, no script of yours runs before the guest program, ${GUEST_SCRIPT_NAME}.`,
    check(part, { spec }) {
      if (!preparesDisks(spec)) return undefined;
      const content = ifKnown(() => part.content) ?? "";
      const isMultipart = /^\s*(?:[\w-]+:.*\r?\n)*content-type:\s*multipart\//i.test(content);
      return (isMultipart ? innerParts(content) : [part]).flatMap((script) => {
        const field = earlyField(script);
        if (field === undefined) return [];
        const [order, change] =
          field === "name"
            ? [
                `in the order of their names, so ${quoted(script.name)} runs`,
                "a name that sorts later, such as 10-setup.sh",
              ]
            : [`of the type ${script.type} first, so ${quoted(script.name)} runs`, "the type text/x-shellscript"];
        return {
          at: isMultipart ? "content" : field,
          message: `cloud-init runs scripts ${order} before ${GUEST_SCRIPT_NAME} has prepared and mounted the disks.`,
          fix: `If it needs them, give it ${change}.`,
        };
      });
    },
  },
]);
