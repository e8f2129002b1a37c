import Ajv from "ajv";
import { RULE_SETS } from "../../src/spec/rules";
import { ivol } from "../testbed/cli";
import { generatedSpecs, manifest } from "./groups";
import { rulesBrokenBy } from "./verdicts";

let accepts: (document: unknown) => unknown;
beforeAll(async () => {
  accepts = new Ajv({ strictTypes: true }).compile((await ivol(["schema", "json"])).json);
});

test("it accepts every valid generated group, and refuses each that breaks a rule which it can express", () => {
  const beyondIt = RULE_SETS.flatMap(({ rules }) => rules).flatMap(({ name, json }) =>
    typeof json === "string" ? name : [],
  );
  const disagreements = generatedSpecs().flatMap((spec) => {
    const broken = rulesBrokenBy(manifest(spec));
    const isWrong = accepts(manifest(spec)) ? broken.some((name) => !beyondIt.includes(name)) : broken.length === 0;
    return isWrong ? [[JSON.stringify(spec).slice(0, 400), broken]] : [];
  });
  expect(disagreements.slice(0, 10)).toEqual([]);
});

test.each([
  ["a StorageClass", { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", provisioner: "a" }],
  ["a kops group", { ...manifest({ nodeLabels: {} }), apiVersion: "kops.k8s.io/v1alpha2" }],
  ["an empty document", null],
  ["a group as a cluster returns it", { ...manifest({}), metadata: { name: "db", uid: "1" }, status: {} }],
])("%s passes", (_, document) => expect(accepts(document)).toBe(true));

test.each([
  ["a misspelt kind", { ...manifest({}), kind: "InstanceGrup" }],
  ["a field that lost its indentation", { ...manifest({}), volumes: [] }],
  ["a name with a space", manifest({}, "d b")],
  ["a bad group in a List", { apiVersion: "v1", kind: "List", items: [manifest({ minSize: -1 })] }],
])("%s is refused", (_, document) => expect(accepts(document)).toBe(false));

test("`ivol schema` names the documents that it has when it is asked for another", async () => {
  expect(await ivol(["schema", "helm"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("json, crd, policy"),
  });
});
