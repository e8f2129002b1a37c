# Registers the prepared volumes. After a failure, systemd runs it again.

# register_all VOLUME...
register_all() {
  (await "${IVOL_JOIN_SECONDS:-1800}" find_kubeconfig) || return 0
  if find_kubeconfig && read_kubeconfig && identify_node; then
    for volume; do attempt "$volume" register_volume; done
    # if instance-store
    register_store
    # end
  else
    name=cluster failed=1
    record failed "$reason"
  fi
}

identify_node() {
  kubernetes POST apis/authentication.k8s.io/v1/selfsubjectreviews '{}' || return
  node_name=$(extract "$reply" '"system:node:([^"]*)') || because "$kubeconfig is not a node's"
}

register_volume() {
  local registered volumes=api/v1/persistentvolumes
  recall "$RUN/prepare" || return 0
  name_manifest
  kubernetes GET "$volumes/ivol-$id" || { [[ $code == 404 ]] && kubernetes POST "$volumes" "@$manifest"; } || exit
  reason=
  # Adopted copies of one snapshot share a UUID. If both nodes took the label, a pod could move between the copies.
  [[ $(reply_field ivol.dev/volume) == "$uuid" && $(reply_field path) == "$path" ]] ||
    fail "PersistentVolume ivol-$id belongs to another disk or mode"
  registered=$(reply_field storage | numfmt --from=auto)
  ((registered >= capacity / 1024 * 1024)) ||
    kubernetes PATCH "$volumes/ivol-$id" '{"spec":{"capacity":{"storage":"'$((capacity / 1024))'Ki"}}}'
  kubernetes PATCH "api/v1/nodes/$node_name" '{"metadata":{"labels":{"volume.ivol.dev/'"$id"'":"true"}}}'
  record registered "ivol-$id on $node_name"
}
