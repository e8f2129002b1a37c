# Volume UUIDs. They are on users' disks and in their clusters, so none of this may ever change.

# A version 8 UUID from the SHA-256 of a name. It ends in "ivol" in ASCII, by which a copy is known as ours.
derive_uuid() {
  local hash
  hash=$(printf 'ivol:%s' "$1" | sha256sum)
  uuid=${hash:0:8}-${hash:8:4}-8${hash:13:3}-8${hash:17:3}-${hash:20:4}69766f6c
  pin=$STATE/$uuid.path write_mark=$RUN/$uuid.writing
}

# On EBS, another UUID of ours means a copy from a snapshot. On a local volume it may be a neighbour's disk.
is_this_volume() {
  [[ $1 == "$uuid" || ($volume_id && $1 == *-8???-8???-????69766f6c) ]]
}

# Images are often made without clearing the machine id, so on EC2 the instance id counts too.
derive_local_uuid() {
  local host=${IVOL_HOST_ID:-$(</etc/machine-id)$(grep -s ^i- /sys/class/dmi/id/board_asset_tag || :)}
  [[ $host ]] || fail "/etc/machine-id is empty"
  derive_uuid "$host/$name"
}
