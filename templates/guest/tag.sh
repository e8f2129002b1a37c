# Tags an EBS volume with its device and retention, which nothing else tells once it is detached.

# tag_all ATTACHMENT_POINT...
tag_all() {
  for point; do
    name="tags-$point" severity=warning attempt tag_volume
  done
  failed=0
}

tag_volume() {
  await "${IVOL_DISK_SECONDS:-120}" create_tags
}

# Retention is read from the attachment, not from the user data, so that a reboot does not undo `ivol protect`.
create_tags() {
  local retain=true tags
  find_attachment && sign_in || return
  [[ $attachment != *'<deleteOnTermination>true<'* ]] || retain=false
  tags=("ResourceId.1=$volume_id" Tag.1.Key=ivol:device "Tag.1.Value=$(xml_field "$attachment" device)"
    Tag.2.Key=ivol:retain "Tag.2.Value=$retain")
  # if ownership
  # The ownership tags may be set only on a volume that has no owner yet.
  if [[ -v OWNERSHIP ]]; then
    ec2 CreateTags "${tags[@]}" "${OWNERSHIP[@]}" && return
    [[ $code == 403 ]] || return
  fi
  # end
  ec2 CreateTags "${tags[@]}"
}
