import { parseManifests } from "../../src/manifest/groups";

export const OURS = "ivol.dev/v1alpha1";
export const KOPS = "kops.k8s.io/v1alpha2";

/** A group whose spec starts on line 7. */
export const manifest = (spec: string, { apiVersion = OURS, name = "db" } = {}) =>
  `apiVersion: ${apiVersion}\nkind: InstanceGroup\nmetadata:\n  name: ${name}\n  labels: { kops.k8s.io/cluster: prod }\nspec:\n${spec.replace(/^/gm, "  ")}\n`;

/** A group with one volume, whose last field is on line 10. */
export const withVolumeField = (field: string, options = {}) =>
  manifest(`volumes:\n  - device: /dev/xvdd\n    size: 20\n    ${field}`, options);

export const DEPLOYABLE = "image: ami-1e749f67\nmachineType: m5.large\nsubnets: [subnet-1]";

export const read = (...texts: string[]) =>
  parseManifests(texts.map((text, index) => ({ name: `${index}.yaml`, text })));
