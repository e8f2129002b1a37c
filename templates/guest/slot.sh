# A slot's persistent volumes, which the instance attaches itself. It never detaches one.

locate_slot() {
  volume_id=$slot_volume
  derive_uuid "$volume_id"
  # After a reboot the disk is still there, and the API is not needed.
  find_by_serial && return
  await "${IVOL_ATTACH_SECONDS:-900}" attach
  SECONDS=0
  await "${IVOL_DISK_SECONDS:-120}" find_slot_disk
}

attach() {
  local holder
  sign_in && ec2 DescribeVolumes "VolumeId.1=$slot_volume" || return
  if holder=$(xml_field "$reply" instanceId) && [[ $reply != *'<status>detached<'* ]]; then
    [[ $holder == "$instance" ]] || because "$slot_volume is still attached to $holder"
  elif [[ $dry_run ]]; then
    record planned "would attach $slot_volume"
    exit
  else
    ec2 AttachVolume "VolumeId=$slot_volume" "InstanceId=$instance" "Device=$name"
  fi
}

# Whatever else may be at the slot's device is never taken in its place.
find_slot_disk() {
  volume_id=$slot_volume
  find_by_serial && return
  find_ebs || return
  [[ $volume_id == "$slot_volume" ]] || because "$volume_id is attached in place of $slot_volume"
}

# The end for a persistent volume that is neither mounted nor registered.
report_attached() {
  claim "$device"
  record ready "$volume_id is $device"
}
