# The PersistentVolume of a prepared volume. The cluster's admission policy accepts this form and no other.

# Sets id and manifest. The id is the UUID in the path, or the logical volume's half of an LVM id.
name_manifest() {
  id=${path##*/}
  [[ $id != dm-* ]] || id=${id: -32}
  id=${id,,}
  manifest=$STATE/manifests/ivol-$id.json
}

write_manifest() {
  local label text filesystem='' options=''
  name_manifest
  if [[ $mode == Filesystem ]]; then
    filesystem=',"fsType":"'$fs'"' options=',"mountOptions":['$(json_strings "${mount_options[@]}")']'
  fi
  # if state
  # By this label, `ivol prune` knows which account to ask whether the disk still exists.
  ! read_metadata dynamic/instance-identity/document || labels+=("ivol.dev/account=$(reply_field accountId)")
  reason=
  # end
  text='{"apiVersion":"v1","kind":"PersistentVolume","metadata":{"name":"ivol-'$id'","labels":{'
  for label in "${labels[@]}" ${volume_id:+"ivol.dev/volume-id=$volume_id"}; do
    text+=$(json_strings "${label%%=*}"):$(json_strings "${label#*=}"),
  done
  text+='"ivol.dev/volume":"'$uuid'"}},"spec":{"capacity":{"storage":"'$((capacity / 1024))'Ki"},'
  text+='"accessModes":["ReadWriteOnce"],"persistentVolumeReclaimPolicy":"Retain",'
  text+='"storageClassName":'$(json_strings "$class")',"volumeMode":"'$mode'",'
  text+='"local":{"path":"'$path'"'$filesystem'}'$options',"nodeAffinity":{"required":{"nodeSelectorTerms":'
  text+='[{"matchExpressions":[{"key":"volume.ivol.dev/'$id'","operator":"Exists"}]}]}}}}'
  act install -D -m 644 /dev/stdin "$manifest" <<<"$text"
}

# Its arguments as JSON strings, with commas between them.
json_strings() {
  local text list=''
  for text; do
    text=${text//\\/\\\\}
    list+=,\"${text//\"/\\\"}\"
  done
  echo "${list#,}"
}
