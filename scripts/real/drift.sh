#!/usr/bin/env bash
# Replays gold on an instance and on a variant with upgraded packages, and fails unless
# verify --explain proves that the package in the variant's name, alone, lost the verdict.
# usage: drift.sh REPRISE ID.PACKAGE...
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
cache=$(realpath -m "${REPRISE_REAL:-/var/tmp/reprise-real}")
dataset=$(realpath -m "${REPRISE_DATA:-$here/../../../shared/data}")/datasets/v5-verified/test.parquet
work=$cache/drift

die() {
	echo "error: $*" >&2
	exit 1
}

reprise() {
	echo "==> reprise $*" >&2
	REPRISE_STORE=$work/store unshare --net "$binary" "$@"
}

# check ID.PACKAGE
check() {
	local id=${1%%.*} package=${1#*.} status=0 report=$work/$1.json
	reprise capture "$dataset" --name "$id" -i "$id" --image "oci:$cache/images:{image_id}" --no-validate
	reprise capture "$dataset" --name "$1" -i "$id" --image "oci:$cache/images:{image_id}.$package" --no-validate
	reprise replay "$id" --gold --name "$package-before"
	reprise replay "$package-before" --suite "$1" --name "$package-after"
	reprise verify "$package-before" "$package-after" --explain --json >"$report" || status=$?
	((status == 3)) || die "verify exited with status $status, not 3"
	jq -e --arg package "$package" '
		([.drift[] | select(.kind == "pip" and .from != .to)] | length) > 10 and
		(.instances[0] | .change == "lost" and .basis == "proven" and [.culprits[].name] == [$package] and .also + .needs == null)
	' "$report" >/dev/null || die "$report does not name $package alone, among more than 10 upgrades"
	eval "$(jq -r '.instances[0].command' "$report") --json" | jq -e '.results[0].resolved | not' >/dev/null ||
		die "the command in $report does not show the loss again"
	jq -r '.instances[0] | "ok: \(.instance_id) was lost to \(.culprits[0] | "\(.name) \(.from) -> \(.to)"); replays: \(.replays)"' "$report"
}

(($# > 1)) || die "usage: drift.sh REPRISE ID.PACKAGE..."
binary=$(realpath "$1")
rm -rf --one-file-system "$work"
mkdir "$work"
for variant in "${@:2}"; do check "$variant"; done
