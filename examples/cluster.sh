#!/usr/bin/env bash
# Runs three members on ports 7001 to 7003, or from the port given, until Ctrl-C. Running it again resumes.
set -euo pipefail
readonly first=${1:-7001} dir=${GRIDIS_CLUSTER_DIR:-$PWD/gridis-cluster}

mkdir -p "$dir"
go build -C "$(dirname "$0")/.." -pgo=off -o "$dir/gridis" .
[[ -f $dir/secret ]] || (umask 077 && head -c 24 /dev/urandom | base64 >"$dir/secret")

trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
seeds=127.0.0.1:$first,127.0.0.1:$((first + 1)),127.0.0.1:$((first + 2))
for n in 1 2 3; do
	"$dir/gridis" --port $((first + n - 1)) --dir "$dir/$n" --cluster-secret-file "$dir/secret" --cluster-expect 3 --cluster-join "$seeds" &
	echo $! >"$dir/$n.pid"
done
wait
