# shellcheck shell=bash
# Sourced by packages.sh: the compiler and the libraries from conda-forge, for a Linux without apt.
conda_folder=${MORTISE_CONDA:-$PWD/build/conda}

is_portable() {
    [[ ${MORTISE_PORTABLE-} == ON ]] || ! command -v apt-get >/dev/null
}

# make_conda_environment FOLDER ARGUMENT...
make_conda_environment() {
    local conda
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "This needs packages from conda-forge: install micromamba, mamba or conda." >&2
        return 1
    fi
    echo "Installing packages from conda-forge in $1" >&2
    "$conda" create --yes --override-channels --channel conda-forge --prefix "$@" >/dev/null
}

# Puts the environment's tools on PATH. It is made again when the lock has changed.
use_conda_environment() {
    local chart
    if ! cmp --silent packaging/conda.lock "$conda_folder/lock"; then
        rm -rf "$conda_folder"
        make_conda_environment "$conda_folder" --file packaging/conda.lock
        # Or the compiler would name this folder in every program, also in those that are installed.
        sed -i 's/%{!static:-rpath [^}]*}//' "$conda_folder"/lib/gcc/*/*/specs
        chart=$(sed -n 's/.*"chart.js": "\(.*\)".*/\1/p' src/web/front/package.json)
        PATH=$conda_folder/bin:$PATH npm install --silent --ignore-scripts --no-save \
            --prefix "$conda_folder/share" "chart.js@$chart"
        cp packaging/conda.lock "$conda_folder/lock"
    fi
    export PATH=$conda_folder/bin:$PATH CMAKE_PREFIX_PATH=$conda_folder
    export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
    export PKG_CONFIG_LIBDIR=$conda_folder/lib/pkgconfig
}
