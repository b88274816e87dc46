# Unpacks packages, with all that they depend on, into a new root file system at $1.
# apt works on lists and a cache of its own, and no package's script runs, so the machine stays as it is.
set -euo pipefail
root=$1
apt=$root/apt
mkdir -p "$apt/lists/partial" "$apt/cache/archives/partial" "$root"/usr/{bin,sbin,lib,lib64,busybox}
touch "$apt/status"
cat >"$apt/config" <<CONFIG
#clear APT::Update;
Dir::State::status "$apt/status";
Dir::State::lists "$apt/lists";
Dir::Cache "$apt/cache";
APT::Sandbox::User "root";
CONFIG
apt-get -c "$apt/config" update
apt-get -c "$apt/config" install --download-only --yes --no-install-recommends \
	bash busybox-static coreutils dash iproute2 iptables mount util-linux \
	containerd containernetworking-plugins runc \
	etcd-server patroni postgresql python3-etcd redis-server

for dir in bin sbin lib lib64; do ln -s "usr/$dir" "$root/$dir"; done
for package in "$apt"/cache/archives/*.deb; do
	dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
done
rm -r "$apt"

# What the packages' scripts would have done.
for tool in iptables{,-save,-restore} ip6tables{,-save,-restore}; do ln -sf xtables-nft-multi "$root/usr/sbin/$tool"; done
chroot "$root" /usr/bin/busybox --install -s /usr/busybox
chroot "$root" /bin/sh -c 'python3 -m compileall -qq /usr/lib/python3*'
