/** Where the tests' claims are, and the spec of one that fits any Block volume of the class `ivol`. */
export const CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";
export const CLAIM = {
  ...{ storageClassName: "ivol", volumeMode: "Block", accessModes: ["ReadWriteOnce"] },
  resources: { requests: { storage: "1Mi" } },
};
