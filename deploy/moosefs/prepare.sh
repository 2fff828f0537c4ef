#!/bin/sh
# Makes Shorthop's folder on a mounted MooseFS, with a copy of each chunk in each of three racks.
# Usage: prepare.sh MOUNT
set -eu
cd "$1"
# While a rack is away, its copies go to the servers that are left.
mfsscadmin create -K A,B,C three_racks
mkdir shorthop
mfssetsclass three_racks shorthop
