#!/bin/sh
# Has OpenSM route a topology that ibsim simulates, and leaves opensm-lfts.dump and
# opensm-sl2vl.dump in the current folder. It uses only local sockets, and needs no root.
#
#     sh opensm.sh FABRIC.net [OpenSM's options, such as -R ftree]
set -eu
fabric=${1:?name a file from vef-fabric export ibsim}
shift
export IBSIM_SOCKNAME="vefkit$$" OSM_TMP_DIR="$PWD" OSM_CACHE_DIR="$PWD" PATH="$PATH:/usr/sbin"

nodes=$(grep -c -E '^(Switch|Ca|Hca)' "$fabric")
ports=$(awk '/^(Switch|Ca|Hca)/ { sum += $2 + 1 } END { print sum }' "$fabric")
ibsim -s -n -N $((nodes + 1)) -S $((nodes + 1)) -P $((ports + 1)) "$fabric" >ibsim.log 2>&1 &
simulator=$!
trap 'kill $simulator 2>/dev/null' EXIT
until grep -q "@$IBSIM_SOCKNAME:ctl" /proc/net/unix; do
  kill -0 $simulator 2>/dev/null || { cat ibsim.log >&2; exit 1; }
  sleep 0.05
done

# Without its simulator OpenSM would wait for ever, and ignore SIGTERM.
timeout -k 2 600 ibsim-run opensm --once --qos -D 0x43 --erase_log_file -f "$PWD/opensm.log" --dump_files_dir "$PWD" "$@" >/dev/null
grep 'tables configured' opensm.log
