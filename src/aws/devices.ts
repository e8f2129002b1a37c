import { byText } from "../text/order";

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
