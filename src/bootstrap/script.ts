import { attachmentPoint } from "../aws/devices";
import { dataVolumes, mayBeRetained, rootVolume } from "../spec/disks/defaults";
import type { InstanceGroupSpec } from "../spec/group";
import { byText } from "../text/order";
import { type InstanceIdentity, instanceVariables } from "./environment";
import {
  type Feature,
  FEATURES,
  inlineProgram,
  installUnit,
  loadingProgram,
  type Unit,
  unitInstaller,
  UNITS,
} from "./program";
import { selfExtracting } from "./self-extracting";
import { guardedUnits } from "./services";
import { type GuestVolume, guestVolumes, type SlotContext } from "./volumes";
import { Words } from "./words";

/** What the guest script needs to know beyond the spec. */
export interface GuestContext extends SlotContext {
  /** Whether the instance's role may set `ivol:device` and `ivol:retain`. */
  readonly tagVolumes: boolean;
  /** Tags to set along with those two, where volumes start with none. */
  readonly ownership?: Readonly<Record<string, string>>;
  /** Whether to set `ivol:status` on the instance: by default, wherever volumes are tagged. */
  readonly reportState?: boolean;
  /** With it, the guest writes /etc/ivol/instance.env. */
  readonly identity?: InstanceIdentity;
  /** `BUCKET/KEY` of the program in S3. Without it, the script holds the program. */
  readonly object?: string;
  /** For a Terraform token, the text to embed in its place. `undefined` for a plain value. */
  readonly deferred?: (value: unknown) => string | undefined;
}

const ROOT_ATTACHMENT_POINT = "a";

/** The script that installs and runs the guest program. `undefined` if it would have nothing to do. */
export function guestScript(spec: InstanceGroupSpec, context: GuestContext): string | undefined {
  const words = new Words(context.deferred);
  const volumes = guestVolumes(spec, context, words);
  const retains = [rootVolume(spec), ...dataVolumes(spec)].some(mayBeRetained);
  const needsIdentity = spec.stableAddress !== undefined || context.slot?.env !== undefined;
  const hasWork = volumes.length > 0 || (context.tagVolumes && retains) || spec.readyCheck !== undefined;
  if (!hasWork && !needsIdentity) return undefined;

  const reportsState = context.reportState ?? context.tagVolumes;
  const used = new Set<Feature | false>([
    ...volumes.flatMap((volume) => volume.features),
    context.ownership !== undefined && "ownership",
    reportsState && "state",
    spec.readyCheck !== undefined && "ready-check",
  ]);
  const features = FEATURES.filter((feature) => used.has(feature));
  const needs: Record<Unit, boolean> = {
    ivol: true,
    "ivol-register": volumes.some((volume) => volume.registered),
    "ivol-tag": context.tagVolumes,
    "ivol-report": reportsState,
    "ivol-heal": volumes.length > 0,
    "ivol-guard@": guardedUnits(spec.volumeMounts ?? []).length > 0,
  };
  const installs = UNITS.filter((unit) => needs[unit]).map((unit) =>
    context.object === undefined ? installUnit(unit, features) : unitInstaller(unit),
  );
  const isWhole = context.object !== undefined;
  const handedOver = volumes
    .flatMap(({ features }, index) => (features.includes("hand-over") ? functionOf(index) : []))
    .join(" ");
  const variables =
    context.identity &&
    instanceVariables(context.identity, spec, context.slot).map(([name, value]) => `${name}=${words.text(value)}`);
  const declarations = [
    ...volumeDeclarations(volumes, words, isWhole),
    ...(context.tagVolumes ? tagDeclarations(spec, context.ownership ?? {}, words) : [define("tag_volumes", [])]),
    ...(isWhole || spec.readyCheck !== undefined ? [`READY_CHECK=${words.text(spec.readyCheck ?? "")}`] : []),
    ...(isWhole || handedOver ? [define("hand_over_volumes", [`hand_over_all ${handedOver}`])] : []),
    define("configure_host", [
      ...(variables ? [`write_environment ${variables.join(" ")}`] : []),
      ...installs,
      ...(needs["ivol-guard@"] ? [`install_guards ${handedOver}`] : []),
    ]),
  ].join("\n");
  const program =
    context.object === undefined
      ? inlineProgram(declarations, features)
      : loadingProgram(declarations, words.text(context.object));
  return selfExtracting(program, words.placeholders);
}

/** The shell function that sets a volume's variables. */
const functionOf = (index: number): string => `volume${index}`;

const define = (name: string, body: readonly string[]): string =>
  [`${name}() {`, ...(body.length > 0 ? body : [":"]), "}"].join("\n");

function volumeDeclarations(volumes: readonly GuestVolume[], words: Words, isWhole: boolean): string[] {
  const named = volumes.map((volume, index) => ({ ...volume, name: functionOf(index) }));
  // A folder is mounted before those in it. A token's text differs from one synthesis to the next, so it has no say.
  const order = (path = ""): string => (words.isDeferred(path) ? "~" : path);
  const mounted = named.filter(({ mount }) => mount).sort((a, b) => byText(order(a.mount?.path), order(b.mount?.path)));
  const turn = (name: string, ...steps: readonly string[]): string => [name, "if_due", ...steps].join(" ");
  const registered = named.filter((volume) => volume.registered);
  const others = registered.filter(({ store }) => !store).map(({ name }) => name);
  const registerStore = registered.flatMap(({ name, store }) =>
    store ? `${store === "disks" ? 'each_disk "$RUN/prepare"' : "attempt"} ${name} relabel_node register_volume` : [],
  );
  return [
    ...named.map(({ name, settings }) => define(name, [settings.join(" ")])),
    define("prepare_volumes", [
      ...named.flatMap(({ name, steps, store }) =>
        store === "disks"
          ? [`attempt ${turn(name, "survey_disks")}`, `each_disk "$work" ${turn(name, ...steps)}`]
          : `attempt ${turn(name, ...steps)}`,
      ),
      ...mounted.map(({ name }) => `attempt ${turn(name, "mount_volume")}`),
    ]),
    define("register_volumes", registered.length > 0 ? [["register_all", ...others].join(" ")] : []),
    ...(isWhole || named.some(({ store }) => store) ? [define("register_store", registerStore)] : []),
  ];
}

/** A slot's volumes are left out: Terraform tags them. */
function tagDeclarations(spec: InstanceGroupSpec, ownership: Readonly<Record<string, string>>, words: Words): string[] {
  const points = dataVolumes(spec)
    .filter((volume) => !volume.persistent)
    .map((volume) => attachmentPoint(volume.device));
  // Tags 1 and 2 are the device and the retention.
  const parameters = Object.entries(ownership)
    .sort(([a], [b]) => byText(a, b))
    .map(
      ([key, value], index) => `Tag.${index + 3}.Key=${words.text(key)} Tag.${index + 3}.Value=${words.text(value)}`,
    );
  return [
    ...(parameters.length > 0 ? [`OWNERSHIP=(${parameters.join(" ")})`] : []),
    define("tag_volumes", [`tag_all ${words.list([ROOT_ATTACHMENT_POINT, ...points])}`]),
  ];
}
