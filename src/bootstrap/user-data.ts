import type { InstanceGroupSpec } from "../spec/group";
import { GUEST_SCRIPT_NAME } from "../spec/instances/defaults";
import { isNodeGroup } from "../spec/instances/launch-kinds";
import type { UserDataPart } from "../spec/instances/types";
import type { Path, Problem } from "../spec/problem";
import { thousands } from "../text/wording";
import { boundaryOf, entity, type Entity, flatten, multipart } from "./mime";
import { type GuestContext, guestScript } from "./script";
import { firstBootHook } from "./services";

const USER_DATA_BYTES = 16_384;
/** The part by which a node joins its cluster. Most of it is the cluster's certificate. */
const JOINING_BYTES = 2560;

/** What differs with who delivers the user data. */
export interface Delivery {
  /** EKS or Karpenter adds a part of its own, within the same limit. */
  readonly isMerged: boolean;
  /** Whether `guest.bucket` is a way to more room. */
  readonly offersBucket: boolean;
}

const USE_BUCKET = "Set guest.bucket to an S3 bucket of yours, which leaves only a loader in the user data.";
const SHORTEN = "Shorten additionalUserData, for example by fetching a long script at boot, or declare fewer volumes.";

export interface UserData {
  /** Absent when there is nothing to send, or a problem. */
  readonly text?: string;
  readonly problems: Problem[];
}

export interface GroupUserData extends UserData {
  readonly script?: string;
  /** Our own parts: the script, and the boothook if there is one. */
  readonly guestParts: readonly UserDataPart[];
}

/** Bottlerocket reads bare TOML, not MIME, and has no shell to run a script in. */
export function isBottlerocket(parts: readonly UserDataPart[] = []): boolean {
  return parts.some((part) => part.type === "application/toml");
}

/** A group's user data: the guest script, then the user's own parts. It is an error if they do not fit. */
export function userDataFor(
  spec: InstanceGroupSpec,
  context: GuestContext,
  isToken?: (text: string) => boolean,
  delivery: Delivery = {
    isMerged: isNodeGroup(spec) && spec.image === undefined,
    offersBucket: context.object === undefined,
  },
): GroupUserData {
  const script = guestScript(spec, context);
  const hook = firstBootHook(spec.volumeMounts);
  const ours = script === undefined ? [] : [{ name: GUEST_SCRIPT_NAME, type: "text/x-shellscript", content: script }];
  const guestParts = hook ? [...ours, hook] : ours;
  return { ...composeUserData(guestParts, spec.additionalUserData, isToken, delivery), script, guestParts };
}

/** The guest script and the user's own parts as one document. Text that holds a token is never encoded. */
export function composeUserData(
  guestParts: readonly UserDataPart[],
  parts: readonly UserDataPart[] = [],
  isToken: (text: string) => boolean = () => false,
  { isMerged, offersBucket }: Delivery = { isMerged: false, offersBucket: true },
): UserData {
  const problems = parts.flatMap((part, index) => partProblems(part, index, parts, guestParts));
  if (problems.length > 0 || guestParts.length + parts.length === 0) return { problems };

  const ours = guestParts.map(({ name, type, content }) => entity(name, type, content));
  const text = isBottlerocket(parts)
    ? (parts[0]?.content ?? "")
    : multipart([...ours, ...parts.flatMap((part) => entitiesOf(part, isToken))]);
  const bytes = Buffer.byteLength(text);
  if (bytes + (isMerged ? JOINING_BYTES : 0) <= USER_DATA_BYTES) return { text, problems };
  const merged = isMerged ? `, and EKS or Karpenter adds up to ${thousands(JOINING_BYTES)}` : "";
  const message =
    `EC2 takes ${thousands(USER_DATA_BYTES)} bytes of user data${merged}; got ${thousands(bytes)}, ` +
    `of which the guest program takes ${thousands(Buffer.byteLength(ours.join("")))}.`;
  const fix = ours.length > 0 && offersBucket ? `${USE_BUCKET} Or: ${SHORTEN}` : SHORTEN;
  return { problems: [problem(parts.length > 0 ? ["additionalUserData"] : [], message, fix)] };
}

function entitiesOf({ name, type, content }: UserDataPart, isToken: (text: string) => boolean): Entity[] {
  const text = content.replace(/^\uFEFF/, "");
  if (boundaryOf(text.trimStart()) !== undefined) return flatten(text.trimStart());
  // cloud-init garbles characters outside ASCII in a part that is not encoded.
  return [entity(name, type, text, /[\u0080-\uffff]/.test(text) && !isToken(text) ? "base64" : undefined)];
}

function partProblems(
  part: UserDataPart,
  index: number,
  parts: readonly UserDataPart[],
  guestParts: readonly UserDataPart[],
): Problem[] {
  const at = (field: string): Path => ["additionalUserData", index, field];
  const document = part.content.trimStart();
  const isMultipart = boundaryOf(document) !== undefined;
  if (isBottlerocket([part]) && (guestParts.length > 0 || parts.length > 1)) {
    const message =
      "TOML user data is Bottlerocket's, which takes no other part and has no shell to prepare disks with.";
    return [
      problem(at("type"), message, "Leave this part alone in a group with nothing to prepare, or change the image."),
    ];
  }
  if (isMultipart ? flatten(document).length === 0 : part.type.startsWith("multipart/")) {
    const message = "This multipart content has no parts that can be read at synthesis.";
    return [problem(at("content"), message, "Start it with its Content-Type header, or list its parts one by one.")];
  }
  if ([...guestParts, ...parts.slice(0, index)].some((other) => other.name === part.name)) {
    const message = `Another part is called ${part.name}, and cloud-init would keep only one of them.`;
    return [problem(at("name"), message, "Give each part its own name.")];
  }
  return [];
}

function problem(path: Path, message: string, fix: string): Problem {
  return { severity: "error", rule: "user-data", path, message, fix };
}
