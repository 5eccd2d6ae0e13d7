#!/usr/bin/env bash
# Builds an image with a Go and a node project, each with one line broken, into the
# OCI layout $REPRISE_REAL/languages. languages.yaml is its suite file.
set -euo pipefail
shopt -s inherit_errexit
umask 022

layout=$(realpath -m "${REPRISE_REAL:-/var/tmp/reprise-real}")/languages
tag=$(sha256sum <"${BASH_SOURCE[0]}" | cut -c-16)
[[ $(cat "$layout/built" 2>/dev/null) != "$tag" ]] || exit 0

work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root
chmod 755 "$work"
mmdebstrap --quiet --mode=root --variant=minbase --include=golang-go,gotestsum,golang-github-google-uuid-dev,nodejs,node-tape bookworm "$root"
rm -rf "${root:?}"/dev/* "$root"/etc/{hostname,resolv.conf,apt/sources.list}

cp -r "$root/usr/share/gocode/src/github.com/google/uuid" "$root/uuid"
sed -i 's/return Version(uuid\[6\] >> 4)/return Version(uuid[6] >> 5)/' "$root/uuid/uuid.go"

npm pack --silent --pack-destination "$work" minimist@1.2.8 >/dev/null
mkdir "$root/minimist"
tar -xf "$work"/minimist-*.tgz -C "$root/minimist" --strip-components=1 --no-same-owner
sed -i 's/\^0x\[0-9a-f\]+/^0x[0-9]+/' "$root/minimist/index.js"

rm -rf "$layout"
umoci init --layout "$layout"
umoci new --image "$layout:latest"
umoci insert --image "$layout:latest" "$root" /
umoci config --image "$layout:latest" --config.env NODE_PATH=/usr/share/nodejs
umoci gc --layout "$layout"
chmod -R a+rX "$layout"
echo "$tag" >"$layout/built"
