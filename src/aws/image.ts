export type ImageReference =
  | { readonly kind: "id"; readonly id: string }
  | { readonly kind: "ssm"; readonly parameter: string }
  | { readonly kind: "name"; readonly owner: string; readonly name: string };

/** kops's names for the accounts that publish images, old ones included. */
export const OWNER_ALIASES: Readonly<Record<string, string>> = {
  amazon: "137112412989",
  "amazon.com": "137112412989",
  "coreos.com": "595879546273",
  debian: "136693071363",
  debian10: "136693071363",
  debian11: "136693071363",
  flatcar: "075585003325",
  "kope.io": "383156758163",
  redhat: "309956199498",
  "redhat.com": "309956199498",
  rocky: "792107900819",
  ubuntu: "099720109477",
};

/** Reads an image as kops does: `owner/name` splits at the first slash, and a bare name is the account's own. */
export function parseImage(image: string): ImageReference {
  if (image.startsWith("ssm:")) return { kind: "ssm", parameter: image.slice("ssm:".length) };
  if (/^ami-[0-9a-z]+$/.test(image)) return { kind: "id", id: image };
  const slash = image.indexOf("/");
  const owner = slash < 0 ? "self" : image.slice(0, slash);
  const name = image.slice(slash + 1);
  // kops's `amazon` is the account of Amazon Linux. EKS and Bottlerocket have others, which EC2's own alias covers.
  if (owner === "amazon" && /^(amazon-eks|bottlerocket)-/.test(name)) return { kind: "name", owner, name };
  return { kind: "name", owner: Object.hasOwn(OWNER_ALIASES, owner) ? OWNER_ALIASES[owner]! : owner, name };
}

/** Whether the same text can mean another image tomorrow. */
export function imageChangesByItself(image: string | undefined): boolean {
  return image !== undefined && (parseImage(image).kind === "ssm" || /[*?]/.test(image));
}
