#!/usr/bin/env bash
# Takes a picture of a page that `reprise verify --html` wrote.
# Usage: take.sh PAGE.html PICTURE.png [light|dark] [WIDTH,HEIGHT] [INSTANCE]
set -euo pipefail
page=$(realpath -e "${1:?name the page}") picture=$(realpath "${2:?name the picture}")

profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
	--disable-component-update --disable-sync --user-data-dir="$profile" --hide-scrollbars
	--force-device-scale-factor="${SCALE:-2}" --window-size="${4:-1280,1400}" --screenshot="$picture")
case ${3:-light} in
light) flags+=(--blink-settings=preferredColorScheme=1) ;;
dark) flags+=(--blink-settings=preferredColorScheme=0) ;;
*) echo "want light or dark, not $3" >&2 && exit 2 ;;
esac
if ((EUID == 0)); then flags+=(--no-sandbox); fi

cp "$page" "$profile/page.html" # its own name may not fit in a URL
chromium "${flags[@]}" "file://$profile/page.html${5:+#i=$5}" 2>"$profile/log" || { cat "$profile/log" >&2 && exit 1; }
