import { printable } from "./terminal";

/** Indented JSON. `JSON.stringify` leaves some characters raw that steer a terminal; their escapes mean the same. */
export function jsonText(value: object): string {
  return JSON.stringify(value, null, 2).replace(/[\u007f-\uffff]+/g, printable);
}
