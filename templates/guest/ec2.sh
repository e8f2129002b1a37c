# Instance metadata (IMDSv2) and the EC2 API.

metadata() {
  http "${IVOL_METADATA_ENDPOINT:-http://169.254.169.254}/latest/$1" --noproxy '*' "${@:2}" \
    <<<"header=X-aws-ec2-metadata-token${token-}"
}

# read_metadata PATH: one value, outside a session.
read_metadata() {
  local token=-ttl-seconds:60
  metadata api/token -X PUT && token=:$reply && metadata "$1"
}

# Sets instance, region, endpoint and credentials. They are kept for the other volumes of this run.
sign_in() {
  local token=-ttl-seconds:60
  # shellcheck source=/dev/null
  . "$work/session" 2>/dev/null || {
    metadata api/token -X PUT && token=:$reply &&
      metadata meta-data/instance-id && instance=$reply &&
      metadata meta-data/placement/region && region=$reply &&
      metadata meta-data/services/domain && endpoint=${IVOL_EC2_ENDPOINT:-https://ec2.$region.$reply} &&
      # if loader
      storage=${IVOL_S3_ENDPOINT:-https://s3.$region.$reply} &&
      # end
      metadata meta-data/iam/security-credentials/ &&
      metadata "meta-data/iam/security-credentials/$reply" &&
      credentials="user=$(reply_field AccessKeyId):$(reply_field SecretAccessKey)"$'\n' &&
      credentials+="header=X-Amz-Security-Token:$(reply_field Token)" &&
      echo "${instance@A} ${region@A} ${endpoint@A} ${credentials@A}" >"$work/session"
  }
}

# ec2 ACTION NAME=VALUE...
# A POST, because older curl signs a query string wrongly.
ec2() {
  local pair form=()
  for pair in "Action=$1" Version=2016-11-15 "${@:2}"; do form+=(--data-urlencode "$pair"); done
  http "$endpoint/" --aws-sigv4 "aws:amz:$region:ec2" "${form[@]}" <<<"$credentials" && return
  # The credentials may have expired during a long wait.
  [[ $code != 40[01] ]] || rm -f "$work/session"
  explain_unreachable ec2
  because "$1: $(xml_field "$reply" Code && xml_field "$reply" Message || echo "$reason")"
}

# explain_unreachable SERVICE: after a call that got no answer at all.
explain_unreachable() {
  [[ $code != 000 ]] ||
    reason="no answer: this subnet needs a route to a NAT gateway, or the VPC endpoint com.amazonaws.$region.$1 ($reason)"
}

xml_field() {
  extract "$1" "<$2>([^<]*)"
}

# Sets attachment to the XML of this instance's attachment at $point, and volume_id. One answer serves the whole run.
find_attachment() {
  local file=$work/attachments pattern="<device>(/dev/)?(sd|xvd)${point}1?<"
  attachment=$(grep -sE "$pattern" "$file") || {
    sign_in && ec2 DescribeVolumes Filter.1.Name=attachment.instance-id "Filter.1.Value.1=$instance" || return
    reply=${reply//$'\n'/}
    grep "<instanceId>$instance<" <<<"${reply//<item>/$'\n'}" | grep -v '>detach' >"$file"
    attachment=$(grep -E "$pattern" "$file")
  } || because "no volume is attached there" || return
  volume_id=$(xml_field "$attachment" volumeId)
}
