# shellcheck shell=bash
# The targets, and which files seed each. Paths count from the top of the repository.

# shellcheck disable=SC2034 # for those who source this
max_length=32768 # bytes of an input

list_targets() {
    basename -s .c fuzz/targets/*.c
}

# seed_extensions TARGET: of the files in its format, as a regular expression.
seed_extensions() {
    case $1 in
    unpack | execute) echo irp ;;
    tflite) echo 'tflite|circle' ;;
    mslite) echo ms ;;
    tengine) echo 'tmfile|tgpack' ;;
    *) echo "$1" ;;
    esac
}

# list_seeds TARGET FOLDER...: each path ends with a zero byte. Of a folder with a subfolder named for the target,
# all that is in there; of any other, the files with the target's extension, and those at its top that are
# named by their SHA-1, as in a corpus.
list_seeds() {
    local target=$1 folder
    for folder in "${@:2}"; do
        if [[ -d $folder/$target ]]; then
            find -L "$folder/$target" -type f -print0
        else
            find -L "$folder" -regextype posix-extended -type f -iregex ".*\.($(seed_extensions "$target"))" -print0
            find -L "$folder" -maxdepth 1 -regextype posix-extended -type f -regex '.*/[0-9a-f]{40}' -print0
        fi
    done
}

# Copies the files that the input lists into a folder, each content once.
copy_distinct() {
    mkdir -p "$1"
    xargs -0 -r sha1sum -z -- | sort -z -u -k1,1 | cut -z -c43- | xargs -0 -r cp --backup=numbered -t "$1" --
}

# gather_seeds TARGET OUT GENERATED [FOLDER]...: GENERATED is the folder that write_seeds has filled.
gather_seeds() {
    {
        list_seeds "$1" corpus/valid corpus/invalid docs/examples "${@:3}"
        find corpus -type f \( -path "corpus/fuzz/$1/*" -o -path "corpus/regressions/$1/*" \) -print0
    } | copy_distinct "$2"
    # afl-fuzz cannot start from nothing, nor can zip.
    [[ -n $(ls -A "$2") ]] || echo 'no seeds' >"$2/none"
}
