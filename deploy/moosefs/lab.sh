#!/bin/sh
# Runs this folder's cluster on one machine, with its data in DIR, for drills and
# tests. Each part stays in the foreground. Run them as root, all inside one
# `unshare --net --mount`: chunk servers refuse a master on 127.0.0.1.
#
# Usage: lab.sh DIR network | master | metalogger | chunkserver 1…4 | mount
set -eu
here=$(cd "$(dirname "$0")" && pwd)
dir=$1 part=$2 number=${3:-}
data=$dir/$part$number

# configure writes the part's file with each NAME=VALUE in place of the line that it had.
configure() {
  mkdir -p "$data"
  cp "$here/mfs$part.cfg" "$data.cfg"
  for setting in "DATA_PATH=$data" WORKING_USER=root WORKING_GROUP=root NICE_LEVEL=0 DISABLE_OOM_KILLER=0 "$@"; do
    sed -i "/^${setting%%=*} /d" "$data.cfg"
    echo "${setting%%=*} = ${setting#*=}" >>"$data.cfg"
  done
}

if [ "$(readlink /proc/self/ns/net)" = "$(readlink /proc/1/ns/net)" ]; then
  echo "Run this inside unshare --net --mount." >&2
  exit 1
fi

case $part in
network)
  ip link set lo up
  for host in 1 11 12 13 14; do ip address add "192.0.2.$host/32" dev lo; done
  ;;
master)
  [ -d "$data" ] || install -D -m 600 /var/lib/mfs/metadata.mfs.empty "$data/metadata.mfs"
  configure "EXPORTS_FILENAME=$here/mfsexports.cfg" "TOPOLOGY_FILENAME=$here/mfstopology.cfg" REPLICATIONS_DELAY_INIT=1
  # -a replays the log after a crash, be it the master's own or a metalogger's.
  exec mfsmaster -f -a -c "$data.cfg"
  ;;
metalogger)
  configure
  exec mfsmetalogger -f -c "$data.cfg"
  ;;
chunkserver)
  address=192.0.2.1$number
  configure "HDD_CONF_FILENAME=$data.disks" "BIND_HOST=$address" "CSSERV_LISTEN_HOST=$address" \
    "LABELS=$(awk -v address="$address" '$1 == address { print $2 }' "$here/mfstopology.cfg")"
  mkdir -p "$data/disk"
  echo "$data/disk" >"$data.disks"
  exec mfschunkserver -f -c "$data.cfg"
  ;;
mount)
  mkdir -p "$data"
  exec mfsmount "$data" -f -H 192.0.2.1 -o mfscachemode=NO,mfsnice=0
  ;;
*)
  echo "There is no part $part." >&2
  exit 2
  ;;
esac
