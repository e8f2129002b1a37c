import { attachmentPoint } from "../aws/devices";
import { dataVolumes, mayBeRetained, rootVolume } from "../spec/disks/defaults";
import type { InstanceGroupSpec } from "../spec/group";
import { byText } from "../text/order";
import { guestProgram, templateLines } from "./program";
import { selfExtracting } from "./self-extracting";
import { type GuestVolume, guestVolumes, type SlotContext } from "./volumes";
import { quote, Words } from "./words";

/** What the guest script needs to know beyond the spec. */
export interface GuestContext extends SlotContext {
  /** Whether the instance's role may set `ivol:device` and `ivol:retain`. */
  readonly tagVolumes: boolean;
  /** Tags to set along with those two, where volumes start with none. */
  readonly ownership?: Readonly<Record<string, string>>;
  /** For a Terraform token, the text to embed in its place. `undefined` for a plain value. */
  readonly deferred?: (value: unknown) => string | undefined;
}

const ROOT_ATTACHMENT_POINT = "a";

/** The self-contained script that installs and runs the guest bootstrap. `undefined` if it would have nothing to do. */
export function guestScript(spec: InstanceGroupSpec, context: GuestContext): string | undefined {
  const words = new Words(context.deferred);
  const volumes = guestVolumes(spec, context, words);
  const retains = [rootVolume(spec), ...dataVolumes(spec)].some(mayBeRetained);
  if (volumes.length === 0 && !(context.tagVolumes && retains)) return undefined;

  const registers = volumes.some((volume) => volume.registered);
  const units = [
    "ivol.service",
    ...(registers ? ["ivol-register.service"] : []),
    ...(context.tagVolumes ? ["ivol-tag.service"] : []),
  ];
  const declarations = [
    ...volumeDeclarations(volumes, words),
    ...(context.tagVolumes ? tagDeclarations(spec, context.ownership ?? {}, words) : [define("tag_volumes", [])]),
    define(
      "install_units",
      units.map((unit) => `install_unit ${unit} ${quote(templateLines(unit).join("\n"))}`),
    ),
  ];
  return selfExtracting(guestProgram(declarations.join("\n")), words.placeholders);
}

const define = (name: string, body: readonly string[]): string =>
  [`${name}() {`, ...(body.length > 0 ? body : [":"]), "}"].join("\n");

function volumeDeclarations(volumes: readonly GuestVolume[], words: Words): string[] {
  const named = volumes.map((volume, index) => ({ ...volume, name: `volume${index}` }));
  // A folder is mounted before those in it. A token's text differs from one synthesis to the next, so it has no say.
  const order = (path = ""): string => (words.isDeferred(path) ? "~" : path);
  const mounted = named.filter(({ mount }) => mount).sort((a, b) => byText(order(a.mount?.path), order(b.mount?.path)));
  const registered = named.filter((volume) => volume.registered).map(({ name }) => name);
  return [
    ...named.map(({ name, settings }) => define(name, [settings.join(" ")])),
    define("prepare_volumes", [
      ...named.map(({ name, steps }) => `attempt ${name} ${steps.join(" ")}`),
      ...mounted.map(({ name }) => `attempt ${name} mount_volume`),
    ]),
    define("register_volumes", registered.length > 0 ? [`register_all ${registered.join(" ")}`] : []),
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
    `OWNERSHIP=(${parameters.join(" ")})`,
    define("tag_volumes", [`tag_all ${words.list([ROOT_ATTACHMENT_POINT, ...points])}`]),
  ];
}
