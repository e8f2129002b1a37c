/** A Kubernetes quantity that is not negative: a number, then a binary or decimal suffix or an exponent. */
const QUANTITY = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|[eE]([+-]?0*\d{1,3})|([numkMGTPE]))?$/;
const POWERS_OF_TEN: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
/** With the three digits of an exponent, this bounds the work that one quantity can cause. */
const MAX_LENGTH = 1000;

/** A quantity in bytes, exact and rounded up as Kubernetes rounds it. `undefined` if the text is not a quantity. */
export function quantityBytes(text: string): bigint | undefined {
  const match = text.length > MAX_LENGTH ? null : QUANTITY.exec(text);
  if (match === null) return undefined;
  const [, whole = "", fraction = "", binary, exponent, decimal] = match;
  const shift = binary === undefined ? 0 : 10 * ("KMGTPE".indexOf(binary) + 1);
  const digits = BigInt(whole + fraction) << BigInt(shift);
  const power = Number(exponent ?? POWERS_OF_TEN[decimal ?? ""] ?? 0) - fraction.length;
  if (power === 0) return digits;
  const scale = 10n ** BigInt(Math.abs(power));
  return power > 0 ? digits * scale : (digits + scale - 1n) / scale;
}
