# The kubelet's own credentials, from a kubeconfig as kops, kubeadm and EKS write it: YAML in block style, with one
# cluster and one user.

find_kubeconfig() {
  for kubeconfig in ${IVOL_KUBECONFIG:-/etc/kubernetes/kubelet.conf /var/lib/kubelet/kubeconfig}; do
    [[ ! -s $kubeconfig ]] || return 0
  done
  because "no cluster; the manifests are in $STATE/manifests"
}

# Sets server, and access to curl's options for it.
read_kubeconfig() {
  local line key='' value variable plugin='' arguments=() environment=()
  access=''
  while read -r line || [[ $line ]]; do
    line=${line//[\"\'$'\r']/}
    if [[ $line =~ ^(- )?([a-zA-Z-]+):( +(.*))?$ ]]; then
      key=${BASH_REMATCH[2]} value=${BASH_REMATCH[4]}
      if [[ $key == *-data ]]; then
        key=${key%-data}
        base64 -d <<<"$value" >"$work/$key"
        value=$work/$key
      fi
      case $key in
        server) server=${value%/} ;;
        certificate-authority) access+="cacert=$value"$'\n' ;;
        client-certificate) access+="cert=$value"$'\n' ;;
        client-key) access+="key=$value"$'\n' ;;
        command) plugin=$value ;;
        args) IFS=', ' read -ra arguments <<<"${value//[][]/}" ;;
        name) variable=$value ;;
        value) environment+=("$variable=$value") ;;
      esac
    elif [[ $key == args && $line == '- '* ]]; then
      arguments+=("${line#- }")
    fi
  done <"$kubeconfig"
  # Its paths are relative to itself.
  cd "${kubeconfig%/*}" || return
  if [[ $plugin ]]; then
    reply=$(env "${environment[@]}" timeout 60 "$plugin" "${arguments[@]}") || because "$plugin failed" || return
    access+="oauth2-bearer=$(reply_field token)"
  fi
}

# kubernetes METHOD PATH [BODY]
kubernetes() {
  local type=json
  [[ $1 != PATCH ]] || type=merge-patch+json
  http "$server/$2" -X "$1" -H "Content-Type:application/$type" ${3:+-d "$3"} <<<"$access"
}
