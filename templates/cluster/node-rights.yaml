# Without the policy above, these rights would let any node create or change any PersistentVolume.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ivol:node-volumes
rules:
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [create, get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ivol:node-volumes
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "ivol:node-volumes" }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes" }
