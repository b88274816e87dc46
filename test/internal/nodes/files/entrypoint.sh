#!/bin/sh
# Runs a container's args, unless the image is one of the broken ones.
PATH=$PATH:$(echo /usr/lib/postgresql/*/bin)
case $VERSION in
crashloop)
	exit 1
	;;
flapping)
	"$@" &
	program=$!
	trap 'kill $program; wait $program; exit $?' TERM
	sleep "${CRASH_AFTER:-8}" &
	wait $!
	exit 1
	;;
esac
exec "$@"
