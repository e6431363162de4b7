# shellcheck shell=bash
# Sourced by the scripts that work in a Debian of their own: a folder made by debootstrap, entered
# in namespaces of its own so that nothing in it outlives a command or meets this machine's Slurm.

become_root() {
    ((EUID == 0)) || exec sudo --preserve-env=SLURM_SOURCE "$0" "$@"
}

debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sort -u | head -n1
}

# debian_with_slurm RELEASE
debian_with_slurm() {
    case $1 in
    22.05) echo bookworm ;;
    24.11) echo trixie ;;
    26.05) echo forky ;;
    *)
        echo "No Debian is known to have Slurm '$1': choose 22.05, 24.11 or 26.05." >&2
        return 2
        ;;
    esac
}

# make_debian FOLDER SUITE, unless it is there.
make_debian() {
    local folder=$1 suite=$2 mirror
    [[ ! -e $folder/.complete ]] || return 0
    install_missing debootstrap iproute2
    [[ -n $(debian_mirror) ]] || apt-get -qq update
    mirror=$(debian_mirror)
    if [[ -z $mirror ]]; then
        echo "apt's configuration names no Debian mirror: add one to /etc/apt/sources.list.d." >&2
        return 1
    fi
    echo "Making Debian $suite in $folder" >&2
    rm -rf --one-file-system "$folder"
    mkdir -p "$folder"
    # An older debootstrap has no script under a newer suite's name, and all are sid's.
    unshare --mount debootstrap --variant=minbase --include=iproute2 "$suite" "$folder" "$mirror" sid >/dev/null
    apt-config dump Acquire::http Acquire::https Acquire::Check-Valid-Until Acquire::Check-Date \
        >"$folder/etc/apt/apt.conf.d/50host"
    echo force-unsafe-io >"$folder/etc/dpkg/dpkg.cfg.d/unsafe-io"
    printf '127.0.0.1 localhost debian\n' >"$folder/etc/hosts"
    touch "$folder/.complete"
}

# Puts the project's files in FOLDER, and keeps what was built there before.
copy_project() {
    local target=$1
    mkdir -p "$target"
    find "$target" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
    git -c safe.directory="$PWD" ls-files -z --cached --others --exclude-standard |
        tar --create --null --files-from=- --ignore-failed-read |
        tar --extract --touch --no-same-owner --directory="$target" # or an edit could seem older than its object
}

# The first process of the namespaces. It stays, to reap the daemons that the command detaches.
enter_debian() {
    local network=$1 folder=$2 cache=${XDG_CACHE_HOME:-$HOME/.cache}/ccache
    shift 2
    mkdir -p "$cache" "$folder"/{ccache,src/mortise}
    mount --bind "$folder" "$folder" # so that namespaces can be made inside it
    mount -t proc proc "$folder/proc"
    mount --rbind -o ro /sys "$folder/sys"
    mount --rbind /dev "$folder/dev"
    mount -t tmpfs -o mode=755 run "$folder/run"
    mount --bind "$cache" "$folder/ccache"
    if [[ -d ../shared/data ]]; then
        mount --bind -o ro --mkdir ../shared "$folder/src/shared"
    fi
    hostname debian
    if [[ $network == offline ]]; then
        ip link set lo up
        ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, Slurm resolves no name
    fi
    chroot "$folder" env --ignore-environment --chdir=/src/mortise HOME=/root LANG=C.UTF-8 \
        PATH=/usr/sbin:/usr/bin:/sbin:/bin CCACHE_DIR=/ccache SLURM_CONF=/dev/null \
        SLURM_SOURCE="${SLURM_SOURCE-}" "$@"
    exit
}

# in_debian online|offline FOLDER COMMAND...
in_debian() {
    local namespaces=(--mount --pid --uts --ipc)
    [[ $1 == online ]] || namespaces+=(--net)
    unshare "${namespaces[@]}" --fork --kill-child \
        bash -euc "$(declare -f enter_debian)"'; enter_debian "$@"' debian "$@"
}
