# Installs Debian's Chromium unless there is a browser already.
command -v "${CHROMIUM:-chromium}" >/dev/null && exit 0
if [ -n "$CHROMIUM" ]; then
	echo "CHROMIUM is \"$CHROMIUM\", which is no program." >&2
	exit 1
fi

as_root=
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if ! command -v apt-get >/dev/null || ! $as_root true 2>/dev/null; then
	echo "This needs a browser. Install chromium, or set CHROMIUM to a Chromium or Chrome that you have." >&2
	exit 1
fi
echo "Installing Debian's chromium."
$as_root apt-get update -qq &&
	$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-liberation >/dev/null
