# Registers the prepared volumes. After a failure, systemd runs it again.

# register_all VOLUME...
register_all() {
  (await "${IVOL_JOIN_SECONDS:-1800}" find_kubeconfig) || return 0
  find_kubeconfig
  for volume; do attempt "$volume" register_volume; done
}

register_volume() {
  local node registered volumes=api/v1/persistentvolumes
  recall "$RUN/prepare" || return 0
  name_manifest
  read_kubeconfig
  kubernetes POST apis/authentication.k8s.io/v1/selfsubjectreviews '{}'
  node=$(extract "$reply" '"system:node:([^"]*)') || fail "$kubeconfig is not a node's"
  kubernetes GET "$volumes/ivol-$id" || { [[ $code == 404 ]] && kubernetes POST "$volumes" "@$manifest"; } || exit
  reason=
  # Adopted copies of one snapshot share a UUID. If both nodes took the label, a pod could move between the copies.
  [[ $(reply_field ivol.dev/volume) == "$uuid" && $(reply_field path) == "$path" ]] ||
    fail "PersistentVolume ivol-$id belongs to another disk or mode"
  registered=$(reply_field storage | numfmt --from=auto)
  ((registered >= capacity / 1024 * 1024)) ||
    kubernetes PATCH "$volumes/ivol-$id" '{"spec":{"capacity":{"storage":"'$((capacity / 1024))'Ki"}}}'
  kubernetes PATCH "api/v1/nodes/$node" '{"metadata":{"labels":{"volume.ivol.dev/'"$id"'":"true"}}}'
  record registered "ivol-$id on $node"
}
