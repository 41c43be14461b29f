#!/bin/sh
# Installs a server that the benchmarks' peers run on, if it is missing: rabbitmq or postgresql.
set -eu
cd "$(dirname "$0")/.."
. scripts/lib.sh

case ${1:-} in
rabbitmq)
	exec scripts/ensure-interop.sh rabbitmq
	;;
postgresql)
	# PostgreSQL refuses to run as root, and no other user can enter root's home.
	if [ "$(id -u)" -eq 0 ]; then
		cache_dir() { echo /var/cache/millrace; }
		umask 022
	fi
	[ -x "$(cache_dir)/postgresql/bin/postgres" ] || conda_install postgresql postgresql || {
		say "Could not install PostgreSQL from conda-forge. That needs micromamba, mamba or conda."
		exit 1
	}
	;;
*)
	say "Usage: $0 rabbitmq|postgresql"
	exit 2
	;;
esac
