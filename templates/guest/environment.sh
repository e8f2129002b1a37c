# The file /etc/ivol/instance.env, which tells scripts and services who they are.

# write_environment NAME=VALUE...
# Between double quotes, a shell and systemd's EnvironmentFile both take a backslash before these four characters.
write_environment() {
  local pair character
  # A service that binds to an empty address may look healthy and reach nobody. The host's first one is the same on EC2.
  read_metadata meta-data/local-ipv4 || read -r reply _ < <(hostname -I) || :
  for pair in "IVOL_ADDRESS=$reply" "$@"; do
    for character in \\ \" \$ \`; do pair=${pair//"$character"/\\"$character"}; done
    echo "${pair%%=*}=\"${pair#*=}\""
  done | install -D -m 644 /dev/stdin /etc/ivol/instance.env
}
