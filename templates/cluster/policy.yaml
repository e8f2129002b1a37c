# What a node may do with PersistentVolumes. It comes first, so that it exists before the rights below are granted.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ivol-node-volumes
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [persistentvolumes, persistentvolumes/status]
  matchConditions:
    - name: by-a-node
      expression: "'system:nodes' in request.userInfo.groups"
  variables:
    - name: creating
      expression: request.operation == 'CREATE'
    - name: updating
      expression: request.operation == 'UPDATE'
    # As maps, so that the rules can name the fields that are allowed, and refuse those that Kubernetes adds later.
    - name: metadata
      expression: dyn(object.metadata)
    - name: spec
      expression: dyn(object.spec)
    - name: oldMetadata
      expression: dyn(oldObject.metadata)
    - name: oldSpec
      expression: dyn(oldObject.spec)
    - name: path
      expression: "has(object.spec.local) ? object.spec.local.path : ''"
    # The UUID in the path, or the logical volume's half of an LVM id. Empty for any other path.
    - name: id
      expression: >-
        variables.path.matches('^/dev/disk/by-(part)?uuid/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
        ? variables.path.substring(size(variables.path) - 36)
        : variables.path.matches('^/dev/disk/by-id/dm-uuid-LVM-[0-9A-Za-z]{64}$')
        ? variables.path.substring(size(variables.path) - 32).lowerAscii()
        : ''
  validations:
    - expression: variables.creating || variables.updating
      message: A node may not delete a PersistentVolume.

    # The form of a volume, new or old.
    - expression: object == null || variables.id != ''
      message: >-
        A node's PersistentVolume must be local, at /dev/disk/by-uuid/ID, /dev/disk/by-partuuid/ID or
        /dev/disk/by-id/dm-uuid-LVM-ID.
    - expression: object == null || object.metadata.name == 'ivol-' + variables.id
      message: A node's PersistentVolume must be named ivol-ID, after the ID in its path.
    - expression: >-
        object == null || has(variables.spec.nodeAffinity) && variables.spec.nodeAffinity ==
        {'required': {'nodeSelectorTerms': [{'matchExpressions':
        [{'key': 'volume.ivol.dev/' + variables.id, 'operator': 'Exists'}]}]}}
      message: A node's PersistentVolume must have one node affinity, that the label volume.ivol.dev/ID exists.

    # A new volume.
    - expression: "!variables.creating || !has(object.spec.claimRef)"
      message: A node may not bind a PersistentVolume to a claim.
    - expression: "!variables.creating || object.spec.persistentVolumeReclaimPolicy == 'Retain'"
      message: A node's PersistentVolume must have the reclaim policy Retain.
    - expression: "!variables.creating || object.spec.accessModes == ['ReadWriteOnce']"
      message: A node's PersistentVolume must be ReadWriteOnce.
    - expression: >-
        !variables.creating || object.spec.volumeMode == 'Filesystem' ||
        !has(object.spec.mountOptions) && !has(object.spec.local.fsType)
      message: A Block PersistentVolume has no fsType and no mountOptions.
    - expression: >-
        !variables.creating || variables.spec.all(field, field in ['accessModes', 'capacity', 'local', 'mountOptions',
        'nodeAffinity', 'persistentVolumeReclaimPolicy', 'storageClassName', 'volumeMode'])
      message: A node's PersistentVolume may have only the fields of a plain local volume.
    # The API server itself adds the one finalizer.
    - expression: >-
        !variables.creating || !has(object.metadata.annotations) && !has(object.metadata.ownerReferences) &&
        (!has(object.metadata.finalizers) || object.metadata.finalizers == ['kubernetes.io/pv-protection'])
      message: A node may not give a PersistentVolume annotations, owners or finalizers.
    # A claim takes an existing volume before a provisioner makes one, so a node could otherwise catch any new claim.
    - expression: >-
        !variables.creating || has(object.spec.storageClassName) && authorizer.group('storage.k8s.io')
        .resource('storageclasses').name(object.spec.storageClassName).check('use').allowed()
      message: >-
        Nodes may not use this StorageClass. Apply the output of `ivol bootstrap --kubernetes` for this node's group.

    # An old volume.
    - expression: >-
        !variables.updating ||
        !quantity(variables.spec.capacity.storage).isLessThan(quantity(variables.oldSpec.capacity.storage))
      message: A node may not lower a PersistentVolume's capacity.
    - expression: >-
        !variables.updating || object.status == oldObject.status &&
        [variables.spec, variables.oldSpec].all(side, side.all(field,
        field == 'capacity' || variables.spec[?field] == variables.oldSpec[?field])) &&
        [variables.metadata, variables.oldMetadata].all(side, side.all(field,
        field == 'managedFields' || variables.metadata[?field] == variables.oldMetadata[?field]))
      message: A node may raise a PersistentVolume's capacity, and change nothing else.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ivol-node-volumes
spec:
  policyName: ivol-node-volumes
  validationActions: [Deny]
