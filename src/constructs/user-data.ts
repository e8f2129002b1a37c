import { Fn, Token } from "cdktf";
import { storedProgram } from "../bootstrap/stored-program";
import { taggingContext } from "../bootstrap/tagging";
import { type Delivery, type GroupUserData, userDataFor } from "../bootstrap/user-data";
import type { Group } from "../spec/group";
import type { Slot } from "../spec/instances/types";
import type { Declarer } from "./declarer";
import { isToken, literal, placeholder } from "./tokens";

export function groupUserData(
  group: Group,
  slot?: Slot,
  slotVolumeIds?: Record<string, string>,
  delivery?: Delivery,
): GroupUserData {
  const object = storedProgram(group)?.object;
  const context = { ...taggingContext(group), slot, slotVolumeIds, object, deferred: placeholder };
  return userDataFor(group.spec, context, isToken, delivery);
}

export function inBase64(declarer: Declarer, text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  if (!isToken(text)) return Buffer.from(text).toString("base64");
  // In a local the text is a template of its own, and needs no quoting as a function's argument.
  return Fn.base64encode(Token.asString(declarer.within("user_data").local(literal(text)).expression));
}
