# shellcheck shell=bash

# build FOLDER [MESON OPTION...]: configure on first use, then compile. Prints only on failure.
build() {
    local folder=$1 output
    shift
    output=$({ [[ -e $folder/build.ninja ]] || meson setup "$folder" "$@"; } 2>&1 && meson compile -C "$folder" 2>&1) ||
        { echo "$output" >&2 && return 1; }
}
