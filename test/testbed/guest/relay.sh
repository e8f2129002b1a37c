#!/usr/bin/env bash
# Joins one of the guest's connections, on standard input and output, to PORT on the host's loopback.
exec 2>/dev/null
exec 3<>"/dev/tcp/127.0.0.1/$1" || exit
cat <&3 &
down=$!
cat <&0 >&3 &
up=$!
wait -n
kill "$down" "$up"
