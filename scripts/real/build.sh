#!/usr/bin/env bash
# Builds look-alikes of SWE-bench Verified images from released packages, into
# the OCI layout $REPRISE_REAL/images. README.md describes the input files.
set -euo pipefail
shopt -s inherit_errexit
umask 022

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
cache=$(realpath -m "${REPRISE_REAL:-/var/tmp/reprise-real}")
dataset=$(realpath -m "${REPRISE_DATA:-$here/../../../shared/data}")/datasets/v5-verified/test.parquet
stages=$cache/stages # an OCI layout with one tag for each finished stage
images=$cache/images
work=$cache/work
root=$work/bundle/rootfs

conda=/opt/miniconda3
testbed=$conda/envs/testbed
path=$conda/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
date=2024-01-01T00:00:00Z
pyarrow=pyarrow==21.0.0

top=      # the tag of the stage that the next one builds on
unpacked= # the tag of the stage that $root holds

die() {
	echo "error: $*" >&2
	exit 1
}

# names prints the table's first column.
names() { awk '/^[^#]/ { print $1 }' "$here/instances.txt"; }

# lookup FILE KEY prints the line of FILE whose first word is KEY.
lookup() {
	awk -v key="$2" '$1 == key { print; found = 1 } END { exit !found }' "$here/$1" ||
		die "$2 is not in $here/$1"
}

# inside COMMAND... runs in the image, with no network and none of the host's
# environment. Downloads run on the host, so its configuration stays out.
inside() {
	bwrap --bind "$root" / --dev /dev --proc /proc --tmpfs /tmp --bind "$work/files" /mnt \
		--unshare-net --unshare-pid --die-with-parent --chdir / --clearenv \
		--setenv PATH "$testbed/bin:$path" --setenv HOME /tmp --setenv LANG C.UTF-8 \
		--setenv PIP_NO_INDEX 1 --setenv PIP_ROOT_USER_ACTION ignore \
		--setenv GIT_AUTHOR_DATE "$date" --setenv GIT_COMMITTER_DATE "$date" "$@"
}

# outside PREFIX ARG... runs one of the image's Pythons on the host, where its
# pip picks files that suit the image and fetches them as the host is set up to.
outside() { PYTHONDONTWRITEBYTECODE=1 PYTHONNOUSERSITE=1 "$root$1/bin/python" "${@:2}"; }

# Debian is pinned by release only: its mirrors drop superseded versions.
add_debian() {
	mmdebstrap --mode=root --variant=minbase --include=git,patch,locales bookworm "$root"
	rm -rf "${root:?}"/dev/* "$root"/etc/{hostname,resolv.conf} "$root"/etc/apt/sources.list
}

# add_conda PREFIX PINS
add_conda() {
	micromamba create --yes --root-prefix "$cache/mamba" --prefix "$root$1" --relocate-prefix "$1" \
		--override-channels --channel conda-forge --no-deps --always-copy --file "$here/$2"
	: >"$root$1/conda-meta/history" # holds the host's command line
	echo "source $conda/etc/profile.d/conda.sh && conda activate $1" >"$root/root/.bashrc"
}

# add_pip PINS
add_pip() {
	outside "$testbed" -m pip download --no-deps --only-binary :all: --dest "$work/files" -r "$here/$1"
	inside python -m pip install --no-deps --find-links /mnt -r /dev/stdin <"$here/$1"
}

# add_project INSTANCE_ID SOURCE INSTALL FIX
add_project() {
	local id=$1 source=$2 install=$3 fix=$4
	outside "$testbed" -m pip download --no-deps --no-binary :all: --no-build-isolation \
		--dest "$work/files" -r <(echo "$source")
	mkdir "$root/testbed"
	tar -xf "$work"/files/*.tar.gz -C "$root/testbed" --strip-components=1 --no-same-owner --no-same-permissions
	case $fix in
	absent) ;;
	revert) patches "$id" | inside git -C /testbed apply --reverse ;;
	*) die "$id: fix is '$fix', not absent or revert" ;;
	esac
	# Installing comes first: given a repository with no tags, setuptools-scm
	# would ignore the version that the source distribution records.
	case $install in
	editable) inside python -m pip install --no-build-isolation --editable /testbed ;;
	copy) inside python -m pip install --no-build-isolation /testbed ;;
	*) die "$id: install is '$install', not editable or copy" ;;
	esac
	inside bash -ec '
		cd /testbed
		git init --quiet --initial-branch=main
		git config user.name reprise
		git config user.email reprise@example.invalid
		printf "%s\n" __pycache__/ "*.egg-info/" /build/ >.git/info/exclude
		git add --all
		git commit --quiet --message="Set up the testbed"
		git gc --quiet'
}

# patches INSTANCE_ID prints the row's gold patch and test patch.
patches() {
	outside "$conda" -m pip install --quiet --root-user-action ignore --only-binary :all: \
		--target "$work/python" "$pyarrow" >&2
	PYTHONPATH=$work/python outside "$conda" "$here/row.py" "$dataset" "$1" patch test_patch
}

# digest LAYOUT TAG prints the tag's manifest digest, or nothing.
digest() {
	jq -r --arg tag "$2" \
		'.manifests[]? | select(.annotations["org.opencontainers.image.ref.name"] == $tag).digest' "$1/index.json"
}

# stage INPUT COMMAND... stacks on $top a layer with the changes that COMMAND
# makes to $root. INPUT is the file that COMMAND reads. The stage's tag, a hash
# of all that it depends on, is written last, so a tagged stage is a whole one.
stage() {
	local input=$1 parent=$top start=$SECONDS
	shift
	top=$({ echo "$parent $*" && cat "$input"; } | sha256sum | cut -c-32)
	[[ -z $(digest "$stages" "$top") ]] || return 0

	echo "==> $*"
	if [[ $unpacked != "$parent" ]]; then
		rm -rf "$work"
		mkdir -m 700 "$work"
		umoci unpack --image "$stages:$parent" "$work/bundle"
	fi
	rm -rf "$work/files"
	mkdir "$work/files"
	"$@"
	umoci repack --refresh-bundle --history.created "$date" --history.created_by "$*" \
		--image "$stages:$top" "$work/bundle"
	unpacked=$top
	echo "==> $1 took $((SECONDS - start)) s"
}

# scratch starts a stack with an image that has a configuration and no layers.
scratch() {
	top=$(cat "$here/build.sh" "$here/row.py" | sha256sum | cut -c-32)
	[[ -z $(digest "$stages" "$top") ]] || return 0
	umoci new --image "$stages:new"
	umoci config --image "$stages:new" --tag "$top" --no-history --created "$date" \
		--config.workingdir /testbed --config.env "PATH=$path" --config.env TZ=Etc/UTC --config.cmd /bin/bash
}

# publish TAG gives $top that tag in $images. The blobs are linked in before
# the index is replaced, so the layout is valid for a reader at every moment.
publish() {
	local manifest blob
	manifest=$(digest "$stages" "$top")
	[[ $manifest != "$(digest "$images" "$1")" ]] || return 0
	for blob in "$manifest" $(jq -r '.config.digest, .layers[].digest' "$stages/blobs/${manifest/://}"); do
		blob=blobs/${blob/://}
		[[ -e $images/$blob ]] || ln "$stages/$blob" "$images/$blob"
		chmod 644 "$images/$blob"
	done
	jq --arg tag "$1" --arg top "$top" --slurpfile stages "$stages/index.json" '
		def tag: .annotations["org.opencontainers.image.ref.name"];
		.manifests = [(.manifests[]? | select(tag != $tag)), ($stages[0].manifests[] | select(tag == $top) | tag = $tag)]
	' "$images/index.json" >"$cache/index.new"
	mv "$cache/index.new" "$images/index.json"
}

# build NAME makes the image for one line of the table.
build() {
	local name=$1 python pips source install fix pip input=/dev/null
	read -r _ python pips source install fix <<<"$(lookup instances.txt "$name")"
	source=$(lookup sources.txt "$source")
	if [[ $fix == revert ]]; then
		input=$dataset
		[[ -r $input ]] || die "$name needs $input; set REPRISE_DATA to the folder that holds datasets/"
	fi

	scratch
	stage /dev/null add_debian
	stage "$here/conda/base.txt" add_conda "$conda" conda/base.txt
	stage "$here/conda/$python.txt" add_conda "$testbed" "conda/$python.txt"
	for pip in ${pips//,/ }; do
		stage "$here/pip/$pip.txt" add_pip "pip/$pip.txt"
	done
	stage "$input" add_project "${name%%.*}" "$source" "$install" "$fix"
	publish "${name//__/_1776_}"
	echo "built $images:${name//__/_1776_}"
}

main() {
	local name program layout missing=()
	case ${1-} in
	--list) names && return ;;
	-h | --help) echo "usage: build.sh [--list | INSTANCE_ID...]" && return ;;
	'') mapfile -t all < <(names) && set -- "${all[@]}" ;;
	esac
	for name; do lookup instances.txt "$name" >/dev/null; done
	for program in bwrap flock gzip jq micromamba mmdebstrap tar umoci; do
		command -v "$program" >/dev/null || missing+=("$program")
	done
	((${#missing[@]} == 0)) || die "missing programs: ${missing[*]}"
	((EUID == 0)) || die "building needs root"

	mkdir -p "$cache"
	[[ -O $cache ]] || die "$cache belongs to another user; set REPRISE_REAL to another folder"
	exec 9>"$cache/lock"
	flock --nonblock 9 || { echo "waiting for another build in $cache" >&2 && flock 9; }
	trap 'rm -rf --one-file-system "$work"' EXIT
	for layout in "$stages" "$images"; do
		[[ ! -d $layout ]] || continue
		rm -rf "$layout.new"
		umoci init --layout "$layout.new"
		mv "$layout.new" "$layout"
	done
	for name; do build "$name" >&2; done
}

main "$@"
