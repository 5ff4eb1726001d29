# Functions for the cases' setup scripts.

# Make ./.venv with these packages, and leave it inactive.
make_venv() {
    uv venv --quiet --python "$PYTHON" .venv
    if [ $# -gt 0 ]; then uv pip install --quiet --python .venv "$@"; fi
}

use_venv() {
    make_venv "$@"
    . .venv/bin/activate
}

use_pip() {
    use_venv pip==26.3.1 "$@"
}

# cmake_install SOURCE PREFIX [OPTION...]
cmake_install() {
    local build
    build=$(mktemp -d "$PARTS/build.XXXXXX")
    cmake -G Ninja -S "$1" -B "$build" -DCMAKE_INSTALL_PREFIX="$2" -DCMAKE_INSTALL_LIBDIR=lib \
        -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF "${@:3}"
    ninja -j1 -C "$build" install
}

# Make the working folder a program that uses the crate NAME@=VERSION; further crates pin its helpers.
cargo_project() {
    local name=${1%@*}
    unset CARGO_TARGET_DIR
    export CARGO_BUILD_JOBS=1
    cargo init --quiet --vcs none --name app
    cargo add --quiet "$@"
    echo "use ${name//-/_} as _; fn main() {}" >src/main.rs
}

# Let node-gyp build with the headers of the installed Node.
use_node() {
    npm_config_nodedir=$(node -p 'path.resolve(process.execPath, "../..")')
    export npm_config_nodedir npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false
}
