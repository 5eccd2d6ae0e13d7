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

key=      # a hash of the inputs of the stack so far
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
	awk -v key="$2" '/^[^#]/ && $1 == key { print; found = 1 } END { exit !found }' "$here/$1" ||
		die "$2 is not in $here/$1"
}

# inside COMMAND... runs in the image, with no network and none of the host's
# environment. Downloads run on the host, so its configuration stays out.
inside() {
	bwrap --bind "$root" / --dev /dev --proc /proc --tmpfs /tmp --bind "$work/files" /mnt \
		--unshare-net --unshare-pid --unshare-uts --hostname testbed \
		--die-with-parent --chdir / --clearenv \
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
	rm -rf "${root:?}"/dev/* "$root"/etc/{hostname,resolv.conf,apt/sources.list}
}

# add_conda PREFIX PINS
add_conda() {
	local record
	MAMBA_REGISTER_ENVS=false micromamba create --yes --quiet --root-prefix "$cache/mamba" \
		--prefix "$root$1" --relocate-prefix "$1" --override-channels --channel conda-forge \
		--no-deps --no-pyc --always-copy --file "$here/$2"
	# Conda's records name the host's folders and mirror.
	: >"$root$1/conda-meta/history"
	for record in "$root$1"/conda-meta/*.json; do
		jq 'del(.extracted_package_dir, .package_tarball_full_path, .link, .url) | .channel = "conda-forge"' \
			"$record" >"$work/record"
		mv "$work/record" "$record"
	done
	echo "source $conda/etc/profile.d/conda.sh && conda activate $1" >"$root/root/.bashrc"
	compile "$1"
}

# add_pip PINS
add_pip() {
	outside "$testbed" -m pip download --quiet --no-deps --no-build-isolation --dest "$work/files" -r "$here/$1"
	inside pip install --no-deps --no-build-isolation --no-compile --find-links /mnt -r /dev/stdin <"$here/$1"
	compile "$testbed"
}

# compile PREFIX writes bytecode for newly installed modules. Bytecode holds
# its source's time, so that is first set to one that a layer keeps exactly.
# Some packages ship files that do not compile, and pip lets those pass too.
compile() {
	inside find "$1/lib" -name '*.py' -newermt "$date" -fprint0 /mnt/new -exec touch --date "$date" {} +
	inside xargs -0 -r -a /mnt/new -n 500 -P "$(nproc)" "$1/bin/python" -B -W ignore -m compileall -qq -f ||
		(($? == 123))
}

# add_project SOURCE INSTALL [INSTANCE_ID] makes /testbed, with the instance's
# patches reversed if one is named.
add_project() {
	local source=$1 install=$2 id=${3-}
	outside "$testbed" -m pip download --quiet --no-deps --no-binary :all: --no-build-isolation \
		--dest "$work/files" -r <(echo "$source")
	mkdir "$root/testbed"
	tar -xf "$work"/files/*.tar.gz -C "$root/testbed" --strip-components=1 --no-same-owner --no-same-permissions
	if [[ -n $id ]]; then
		patches "$id" | inside git -C /testbed apply --reverse
	fi
	# Installing comes first: given a repository with no tags, setuptools-scm
	# would ignore the version that the source distribution records.
	inside env -C /testbed bash -ec "$(<"$here/$install")"
	# The rows run `git show`, which would print every file of a first commit.
	inside env -C /testbed bash -ec '
		git init --quiet --initial-branch=main
		git config user.name reprise
		git config user.email reprise@example.invalid
		printf "%s\n" __pycache__/ "*.egg-info/" /build/ >.git/info/exclude
		git add --all
		git -c gc.auto=0 commit --quiet --message="Import the release"
		git -c gc.auto=0 commit --quiet --message="Set up the testbed" --allow-empty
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

# finished tells whether the stage $top is in the cache.
finished() { grep -qF "\"$top\"" "$stages/index.json"; }

# mix FILE... makes the next stage, and all above it, depend on the files.
mix() { key=$({ echo "$key" && cat "$@"; } | sha256sum | cut -c-32); }

# stage COMMAND... stacks on $top a layer with the changes that COMMAND makes
# to $root. The stage's tag is written last, so a tagged stage is a whole one.
stage() {
	local parent=$top start=$SECONDS
	mix - <<<"$*"
	top=$key
	if finished; then return; fi

	echo "==> $*"
	if [[ $unpacked != "$parent" ]]; then
		rm -rf --one-file-system "$work"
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
	key=
	mix "$here/build.sh"
	top=$key
	if finished; then return; fi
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
	local name=$1 python pips source install fix pip
	read -r _ python pips source install fix < <(lookup instances.txt "$name")
	source=$(lookup sources.txt "$source")
	[[ $fix == absent || $fix == revert ]] || die "$name: fix is '$fix', not absent or revert"
	[[ $fix == absent || -r $dataset ]] || die "$name needs $dataset; set REPRISE_DATA to the folder that holds datasets/"

	scratch
	stage add_debian
	mix "$here/conda/base.txt"
	stage add_conda "$conda" conda/base.txt
	mix "$here/conda/$python.txt"
	stage add_conda "$testbed" "conda/$python.txt"
	for pip in ${pips//,/ }; do
		mix "$here/pip/$pip.txt"
		stage add_pip "pip/$pip.txt"
	done
	mix "$here/install/$install.sh"
	if [[ $fix == revert ]]; then
		mix "$here/row.py" "$dataset"
		stage add_project "$source" "install/$install.sh" "${name%%.*}"
	else
		stage add_project "$source" "install/$install.sh"
	fi
	publish "${name//__/_1776_}"
	echo "ready: $images:${name//__/_1776_}"
}

main() {
	local name program layout all missing=()
	case ${1-} in
	--list) names; return ;;
	-h | --help) echo "usage: build.sh [--list | INSTANCE_ID...]"; return ;;
	esac
	(($# > 0)) || { mapfile -t all < <(names); set -- "${all[@]}"; }
	for name; do lookup instances.txt "$name" >/dev/null; done
	for program in apt-get bwrap flock gzip jq micromamba mmdebstrap tar umoci; do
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
