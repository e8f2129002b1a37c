// Objects of a Kubernetes cluster. The first step of each case is applied, and the second planned.
import { stringify } from "yaml";
import { block, type Module, resource } from "./hcl";

/** The case's name, as Kubernetes allows it. */
const NAME = '${replace("NAME", "_", "-")}';
const metadata = (name = NAME, ...more: string[]) => block("metadata", `name = "${name}"`, ...more);

const storageClass = (policy: string) =>
  resource(
    "kubernetes_storage_class_v1",
    "db",
    metadata(),
    `storage_provisioner = "ebs.csi.aws.com"`,
    `reclaim_policy = "${policy}"`,
  );
const claimSpec = (size: number, ...more: string[]) =>
  block(
    "spec",
    `access_modes = ["ReadWriteOnce"]`,
    `storage_class_name = "${NAME}"`,
    block("resources", `requests = { storage = "${size}Gi" }`),
    ...more,
  );
const claim = (size = 200, { spec = "", namespace = `"default"` } = {}) =>
  resource(
    "kubernetes_persistent_volume_claim_v1",
    "db",
    metadata(NAME, `namespace = ${namespace}`),
    claimSpec(size, spec),
    "wait_until_bound = false",
  );
const persistentVolume = (policy: string) =>
  resource(
    "kubernetes_persistent_volume_v1",
    "db",
    metadata(),
    block(
      "spec",
      `access_modes = ["ReadWriteOnce"]`,
      `capacity = { storage = "200Gi" }`,
      `persistent_volume_reclaim_policy = "${policy}"`,
      `storage_class_name = "${NAME}"`,
      block("persistent_volume_source", block("csi", `driver = "ebs.csi.aws.com"`, `volume_handle = "vol-0123"`)),
    ),
  );
const statefulSet = ({ replicas = 3, deleted = "Retain", scaled = "Retain", service = "db", name = NAME } = {}) =>
  storageClass("Delete") +
  resource(
    "kubernetes_stateful_set_v1",
    "db",
    metadata(name),
    "wait_for_rollout = false",
    block(
      "spec",
      `replicas = ${replicas}`,
      `service_name = "${service}"`,
      block("persistent_volume_claim_retention_policy", `when_deleted = "${deleted}"`, `when_scaled = "${scaled}"`),
      block("selector", `match_labels = { app = "NAME" }`),
      block(
        "template",
        block("metadata", `labels = { app = "NAME" }`),
        block("spec", block("container", `name = "db"`, `image = "db"`)),
      ),
      block("volume_claim_template", metadata("data"), claimSpec(100)),
    ),
  );

const object = (kind: string, rest: object) =>
  `<<-EOT\n${stringify({ apiVersion: "v1", kind, metadata: { name: "HERE", namespace: "default" }, ...rest })}EOT\n`.replaceAll(
    "HERE",
    NAME,
  );
const CLAIM = object("PersistentVolumeClaim", {
  spec: { accessModes: ["ReadWriteOnce"], storageClassName: "HERE", resources: { requests: { storage: "1536Gi" } } },
});
const manifest = (yaml: string) => resource("kubernetes_manifest", "db", `manifest = yamldecode(${yaml})`);

export const CHART = {
  "Chart.yaml": "apiVersion: v2\nname: wiki\nversion: 1.0.0\n",
  "templates/settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n",
};
const release = (values: object, ...more: string[]) =>
  resource(
    "helm_release",
    "db",
    `name = "${NAME}"`,
    'chart = "${path.root}/chart"',
    `values = [${JSON.stringify(stringify(values))}]`,
    ...more,
  );
const PERSISTENCE = { primary: { persistence: { size: "200Gi" } } };
const SWITCHED_OFF = `set = [{ name = "primary.persistence.enabled", value = "false" }]`;
const NAMESPACE = resource("kubernetes_namespace_v1", "db", metadata());
const IN_NAMESPACE = { namespace: "kubernetes_namespace_v1.db.id" };
const BOUND = { spec: "volume_name = kubernetes_persistent_volume_v1.db.id" };

export const KUBE_CASES: Record<string, Module[]> = {
  claim_deleted: [storageClass("Delete") + claim(), storageClass("Delete")],
  claim_shrunk: [storageClass("Delete") + claim(), storageClass("Delete") + claim(100)],
  claim_retained: [storageClass("Retain") + claim(), storageClass("Retain") + claim(100)],
  claim_without_class: [claim(), ""],
  claim_grown: [storageClass("Delete") + claim(), storageClass("Delete") + claim(300)],
  claim_of_volume: [
    storageClass("Retain") + persistentVolume("Delete") + claim(200, BOUND),
    storageClass("Retain") + persistentVolume("Delete"),
  ],
  volume_deleted: [persistentVolume("Delete"), ""],
  volume_retained: [persistentVolume("Retain"), ""],
  volume_unretained: [persistentVolume("Retain"), persistentVolume("Delete")],
  class_unretained: [storageClass("Retain"), storageClass("Delete")],

  set_deleted: [statefulSet(), storageClass("Delete")],
  set_deletes_claims: [statefulSet({ deleted: "Delete" }), storageClass("Delete")],
  set_scaled_in: [statefulSet({ scaled: "Delete" }), statefulSet({ scaled: "Delete", replicas: 1 })],
  set_scaled_out: [statefulSet({ scaled: "Delete" }), statefulSet({ scaled: "Delete", replicas: 5 })],
  set_replaced: [statefulSet(), statefulSet({ service: "next" })],
  set_renamed: [statefulSet(), statefulSet({ name: "next" })],
  set_unretained: [statefulSet(), statefulSet({ deleted: "Delete" })],
  namespace_deleted: [
    NAMESPACE + storageClass("Delete") + claim(200, IN_NAMESPACE),
    storageClass("Delete") + claim(200, { namespace: `"${NAME}"` }),
  ],

  manifest_claim: [storageClass("Delete") + manifest(CLAIM), storageClass("Delete")],
  manifest_other: [manifest(object("ConfigMap", {})), ""],
  kubectl_claim: [
    storageClass("Delete") + resource("kubectl_manifest", "db", `yaml_body = ${CLAIM}`),
    storageClass("Delete"),
  ],

  release_deleted: [release(PERSISTENCE), ""],
  release_switched_off: [release(PERSISTENCE, SWITCHED_OFF), ""],
  release_upgraded: [release(PERSISTENCE), release({ ...PERSISTENCE, image: "next" })],
  release_drops_storage: [release(PERSISTENCE), release(PERSISTENCE, SWITCHED_OFF)],
};
