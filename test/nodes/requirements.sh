# Names everything that real nodes need and this machine lacks, before minutes are spent on compiling.
lacking=0
lacks() {
	echo "Real nodes need $1." >&2
	lacking=1
}
has() { command -v "$1" >/dev/null; }

[ "$(uname)" = Linux ] || lacks "Linux"
[ "$(id -u)" = 0 ] || lacks "root, to make namespaces and cgroups"
for program in apt-get dpkg-deb bash chroot tar; do
	has $program || lacks "$program on the PATH, to unpack Debian's packages"
done
has micromamba || traefik version 2>/dev/null | grep -q '^Version: *v\{0,1\}3\.' || lacks "micromamba to install Traefik, or traefik 3 on the PATH"
[ "$PARALLEL" -gt 0 ] 2>/dev/null || lacks "PARALLEL to be a number above 0, not \"$PARALLEL\""
[ "$ROUNDS" -gt 0 ] 2>/dev/null || lacks "ROUNDS to be a number above 0, not \"$ROUNDS\""
exit $lacking
