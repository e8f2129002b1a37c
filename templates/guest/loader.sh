# With guest.bucket, what the user data holds beside the declarations: it gets the rest of this folder from S3.

# load_program OBJECT SHA256
# The copy on the root disk serves every later run, and is checked at each.
load_program() {
  local program=$STATE/program-$2.sh
  [[ $(sha256sum "$program" 2>&1) == "$2"* ]] || (fetch_program "$@") || exit
  # shellcheck source=/dev/null
  . "$program"
}

fetch_program() {
  # shellcheck source=/dev/null
  [[ ! -e /etc/ivol/env ]] || . /etc/ivol/env
  work=$(mktemp -d) || exit
  trap '(($? == 0)) || { echo "failed: $reason"; set_tag ivol:status "failed: $reason"; }; rm -r "$work"' EXIT
  await "${IVOL_FETCH_SECONDS:-900}" get_object "$1"
  [[ $(printf %s "$reply" | sha256sum) == "$2"* ]] || fail "s3://$1 has the wrong hash"
  printf %s "$reply" | install -D -m 644 /dev/stdin "$program" || fail "can't write $program"
}

# S3 wants the hash of the empty body in a header, which older curl does not add.
get_object() {
  sign_in || return
  http "$storage/$1" --aws-sigv4 "aws:amz:$region:s3" -H "x-amz-content-sha256:$(: | sha256sum | head -c 64)" \
    <<<"$credentials" && return
  explain_unreachable s3
  because "s3://$1: $(xml_field "$reply" Code || echo "$reason")"
}
