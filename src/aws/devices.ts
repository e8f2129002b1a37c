import { byText } from "../text/order";
import { ROOT } from "./tags";

/**
 * What a device name attaches to: `f` for both `/dev/sdf` and `/dev/xvdf`, and `a` for `/dev/sda1` and `/dev/xvda`.
 * Compare devices by this, never by their text.
 */
export function attachmentPoint(device: string): string {
  const point = device.replace(/^(\/dev\/)?(sd|xvd)/, "");
  return point === "a1" ? "a" : point;
}

/** Whether this is a name that images give their root volume. */
export function isRootDevice(device: string): boolean {
  return attachmentPoint(device) === "a";
}

/** Orders devices as AWS lists them: `b` to `z`, then `aa` onwards. */
export function compareDevices(left: string, right: string): number {
  const [a, b] = [attachmentPoint(left), attachmentPoint(right)];
  return a.length - b.length || byText(a, b);
}

/** Where a disk is on its instance. Only the image may know the root's device. */
export interface Place {
  readonly device: string | null | undefined;
  readonly root: boolean;
}

/**
 * The one among `others` that is at this place, whatever their order and the spelling of their devices. The very same
 * name goes first. Root goes with root, since a new image may call it by another name.
 */
export function counterpartOf<Other>(
  { device, root }: Place,
  others: readonly Other[],
  placeOf: (other: Other) => Place,
): Other | undefined {
  const isSame = (other: Place): boolean =>
    root || other.root ? root === other.root : attachmentPoint(other.device ?? "") === attachmentPoint(device ?? "");
  const named = device == null ? undefined : others.find((other) => placeOf(other).device === device);
  return named ?? others.find((other) => isSame(placeOf(other)));
}

/** Whether what a person wrote, `root` or a device in any spelling, means the disk at this place. */
export function namesDevice(written: string, { device, root }: Place): boolean {
  if (written === ROOT) return root;
  return (root && isRootDevice(written)) || (device != null && attachmentPoint(written) === attachmentPoint(device));
}

/** The first of these that is at this device, however either is spelled. */
export function atDevice<Item extends Pick<Place, "device">>(items: readonly Item[], device: string): Item | undefined {
  return items.find((each) => attachmentPoint(each.device ?? "") === attachmentPoint(device));
}
