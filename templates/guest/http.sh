# http URL CURL_ARGUMENT...
# Sets code and reply. Secrets come as curl options on standard input, where ps does not show them.
http() {
  reply=$(curl -sS -m 20 -A ivol -w '%{http_code}' -K - "$@" 2>&1) || reply+=" 000"
  code=${reply: -3} reply=${reply%???}
  [[ $code == 2* ]] || because "$1: $code $reply"
}

# A string field of the JSON reply.
reply_field() {
  extract "$reply" "\"$1\" *: *\"([^\"]*)"
}
