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
has traefik || has micromamba || lacks "traefik 3 on the PATH, or micromamba to install it"
exit $lacking
