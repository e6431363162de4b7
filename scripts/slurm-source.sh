# shellcheck shell=bash
# Sourced by packages.sh: puts the private headers of the installed Slurm in one folder, for all
# presets. They come from $SLURM_SOURCE, a folder or a tarball, or else from Debian's source package.
slurm_headers=$PWD/build/slurm-source

# Each script has already left the folder in which its user typed the path.
[[ ${SLURM_SOURCE:-/} == /* ]] || export SLURM_SOURCE=${OLDPWD:-$PWD}/$SLURM_SOURCE

# open_slurm_source FOLDER|TARBALL SCRATCH prints the top of the tree.
open_slurm_source() {
    local top=$1
    if [[ -f $top ]]; then
        tar --extract --no-same-owner --file="$top" --directory="$2" --strip-components=1 || return
        top=$2
    fi
    if [[ ! -f $top/META || ! -f $top/src/slurmctld/slurmctld.h ]]; then
        echo "$1 is not Slurm's source: name its folder, the one with META, or its tarball." >&2
        return 1
    fi
    echo "$top"
}

# keep_slurm_headers TREE SCRATCH. Headers that are the same stay, so that nothing is built again.
keep_slurm_headers() {
    local copy=$2/headers
    mkdir -p "$copy" "${slurm_headers%/*}"
    (cd "$1" && find META slurm src \( -name META -o -name '*.h' \) -print0 |
        tar --create --dereference --null --files-from=-) |
        tar --extract --touch --no-same-owner --directory="$copy"
    if ! diff --recursive --brief "$copy" "$slurm_headers" &>/dev/null; then
        rm -rf "$slurm_headers"
        mv "$copy" "$slurm_headers"
    fi
}

# Gives apt a deb-src for each of the machine's sources, in FOLDER, where it also keeps their lists.
configure_private_apt() {
    local folder=$1 list parts file
    eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
    mkdir -p "$folder"/{sources,lists/partial}
    for file in "$list" "$parts"/*.{list,sources}; do
        [[ ! -r $file ]] ||
            sed -E -e '/^\s*deb-src\s/d; s/^\s*deb\s/deb-src /' -e 's/^Types:.*/Types: deb-src/I' \
                "$file" >>"$folder/sources/${file##*/}"
    done
    cat >"$folder/apt.conf" <<END
Dir::Etc::SourceList "/dev/null";
Dir::Etc::SourceParts "$folder/sources";
Dir::State::Lists "$folder/lists";
Dir::Cache "$folder/cache";
#clear APT::Update;
END
}

# What to ask apt for, best first: that version, the same from each suite that lists it, as a mirror
# may lack its files, and other revisions of it, as an archive drops one once it has a newer.
source_requests() {
    local package=$1 version=$2
    echo "$package=$version"
    apt-cache "${apt[@]}" madison "$package" | awk -v exact="$version" -v upstream="${version%-*}-" '
        $NF != "Sources" || index($3, upstream) != 1 { next }
        { sub("/[^/]*$", "", $6) } # the suite, without its component
        $3 == exact { print $1 "/" $6; next }
        { others = others $1 "/" $6 "\n" }
        END { printf "%s", others }'
}

# download_slurm_source PACKAGE VERSION SCRATCH leaves it, with Debian's patches, in SCRATCH/tree.
download_slurm_source() (
    local package=$1 version=$2 scratch=$3 request
    local apt=(--config-file="$scratch/apt/apt.conf" -qq)
    configure_private_apt "$scratch/apt"
    mkdir "$scratch/download"
    cd "$scratch/download" || return
    if ((EUID == 0)); then # apt downloads as a user of its own
        chmod 755 "$scratch"
        chown _apt .
    fi
    # Other repositories may have no sources, so only the lack of Slurm's is a failure.
    apt-get "${apt[@]}" update &>../log || true
    for request in $(source_requests "$package" "$version" 2>>../log); do
        rm -f ./*
        # apt checks the files against the archive's signature.
        if apt-get "${apt[@]}" source --only-source --download-only "$request" &>>../log &&
            dpkg-source --no-check --no-copy --extract ./*.dsc ../tree &>>../log; then
            [[ -e ${package}_${version#*:}.dsc ]] || echo "apt no longer has it, so this uses" ./*.dsc >&2
            return
        fi
    done
    cat ../log >&2
    echo "apt cannot get the source of $package $version. Upgrade Slurm, or name its source:" >&2
    echo "    SLURM_SOURCE=FOLDER-OR-TARBALL scripts/build" >&2
    return 1
)

# A source that was named once serves later builds too. CMake checks that it still fits.
get_slurm_headers() (
    local scratch opened package version
    scratch=$(mktemp --directory)
    # shellcheck disable=SC2064
    trap "rm -rf '$scratch'" EXIT
    if [[ -n ${SLURM_SOURCE-} ]]; then
        opened=$(open_slurm_source "$SLURM_SOURCE" "$scratch")
        keep_slurm_headers "$opened" "$scratch"
    elif [[ -z $(own_slurm_prefix) ]] && has_package libslurm-dev; then
        read -r package version < <(dpkg-query --show \
            --showformat='${source:Package} ${source:Version}\n' libslurm-dev)
        [[ $(cat "$slurm_headers/debian-version" 2>/dev/null) != "$version" ]] || return 0
        echo "Getting the source of Debian's $package $version, for its headers" >&2
        download_slurm_source "$package" "$version" "$scratch"
        keep_slurm_headers "$scratch/tree" "$scratch"
        echo "$version" >"$slurm_headers/debian-version"
    elif [[ ! -e $slurm_headers/META ]]; then
        echo "This Slurm is not Debian's, and Mortise needs the source that it was built from:" >&2
        echo "    SLURM_SOURCE=FOLDER-OR-TARBALL scripts/build" >&2
        return 1
    fi
)
