apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: "{{class}}"
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
reclaimPolicy: Retain
---
# Only the policy asks for this verb. With a role for each class, one group's file takes nothing from another's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "ivol:class:{{class}}"
rules:
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    resourceNames: ["{{class}}"]
    verbs: [use]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "ivol:class:{{class}}"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "ivol:class:{{class}}" }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes" }
