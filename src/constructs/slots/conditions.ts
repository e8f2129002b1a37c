/** Pieces of the conditions that Terraform checks when it plans, and so before anything changes. */
import { Fn, type IResolvable, Op, type Precondition, TerraformSelf, Token } from "cdktf";

export const PAUSE_FIRST = "Pause the slot first: apply `paused: true` without this edit, and then the edit.";

export const check = (condition: unknown, errorMessage: string): Precondition => ({
  condition: Token.asString(condition),
  errorMessage,
});

/** cdktf writes a 0 on the right of an operator as `undefined`, so this compares with 1. */
export const isEmpty = (ids: string[]): IResolvable => Op.lt(Fn.lengthOf(ids), 1);

/** Whether the resource that carries the condition has this value. */
export const selfHas = (attribute: string, value: unknown): IResolvable =>
  Op.eq(TerraformSelf.getAny(attribute), value);

/** All the conditions that are given. At least one must be. */
export const allOf = (...conditions: unknown[]): unknown =>
  conditions.filter(Boolean).reduce((all, each) => Op.and(all, each));

export const union = (...sets: string[][]): string[] => sets.reduce((all, set) => Fn.setunion(all, [set]));
export const intersection = (one: string[], other: string[]): string[] => Fn.setintersection(one, [other]);
export const except = (set: string[], ...others: string[][]): string[] =>
  others.reduce((rest, other) => Fn.setsubtract(rest, other), set);
