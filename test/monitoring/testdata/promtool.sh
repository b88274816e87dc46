# Unpacks Debian's promtool, which conda-forge lacks, into $1. apt works on lists of its own, so it needs no root.
set -eu
mkdir -p "$1/lists/partial"
cd "$1"
cat >config <<CONFIG
#clear APT::Update;
Dir::State::lists "$1/lists";
Dir::Cache "$1/cache";
APT::Sandbox::User "root";
CONFIG
apt-get -c config update
# Before Debian 13 it was part of the server's package.
apt-get -c config download promtool || apt-get -c config download prometheus
dpkg-deb --extract prom*.deb .
rm -rf lists cache prom*.deb
