# awk -v narrow=0|1 -v inexact=REGEX -f compare.awk REFERENCE OTHER: compares two listings of verdicts.c.
# Steps that match `inexact` may round differently. A `narrow` host may find a limit, or lack memory, where the
# reference does not, and needs less memory for the same job; the rest of that reader's steps are then excused.
# A run's working memory counts towards its budgets, so there an endless run may also be stopped at another node.
BEGIN { FS = "\t" }

function differ(key, found) {
    if (++differences <= 20) printf "DIFFERENT %s\n    expected %s\n    found    %s\n", key, expected[key], found
}

{
    reading = $1 " as " $2
    key = reading ": " $3
    result = $4 " [" $5 "] " $6
}

$3 ~ inexact { left_out += (NR != FNR); next }

NR == FNR { expected[key] = result; status[key] = $4; owner[key] = reading; next }

reading in excused { next }

{
    seen[key]
    files += ($3 == "identify")
    accepted += ($3 == "read" && $4 == "ok")
    runs += ($3 ~ /^run/ && $4 == "ok")
    if (result == expected[key]) {
        same++
    } else if (narrow && $4 != status[key] && ($4 == "limit" || $4 == "memory" || status[key] == "memory")) {
        printf "Allowed on a 32-bit host: %s: %s [%s], against %s\n", key, $4, $5, status[key]
        allowed++
        if ($3 == "read") excused[reading]
    } else if (narrow && $5 == "R004" && index(expected[key], "limit [R004] ") == 1) {
        printf "Allowed on a 32-bit host: %s: the budget ends at another place\n", key
        allowed++
    } else {
        differ(key, result)
    }
}

END {
    for (key in expected) if (!(key in seen) && !(owner[key] in excused)) differ(key, "nothing")
    printf "%d files, %d accepted, %d run: %d results the same, %d allowed to differ, %d inexact, %d different\n",
        files, accepted, runs, same, allowed, left_out, differences
    exit differences || !same
}
