#!/bin/sh
# Refreshes the goldens of the project in the current folder, in three steps that need ever more rights:
#
#   refresh.sh run DIR [FLAGS]   regenerate, prune and check; writes DIR/refresh.md
#   refresh.sh patch DIR         if that passed, write what changed in golden/ as DIR/refresh.patch
#   refresh.sh propose DIR       commit the patch on a branch, push it and open or update its pull request
set -eu

step=$1
reports=$2
shift 2
summary="$reports/refresh.md"
passed="$reports/refresh.passed"
patch="$reports/refresh.patch"
branch=${REFRESH_BRANCH:-refresh-goldens}
title="Refresh the goldens"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Large files are not in git, so a fresh clone has no old contents to compare the new ones with. The cases as they
# stood when golden/ last changed can make them again. If they cannot, the summary says what it could not compare.
restore_old_files() {
    commit=$(git log -1 --format=%H -- golden 2>/dev/null) && [ -n "$commit" ] || return 0
    git archive "$commit" | tar -xf - -C "$work"
    rm -rf "$work/golden"
    ln -s "$PWD/golden" "$work/golden"
    if [ -d "$work/cases" ]; then
        "$GOLDBIN" -C "$work" gen --locked >/dev/null 2>&1 || true
    fi
}

run() {
    rm -f "$summary" "$passed" "$patch"
    restore_old_files
    "$GOLDBIN" gen --prune --summary "$summary"
    if "$GOLDBIN" check --html "$reports/report.html" "$@"; then
        printf '\n**The check passed** with these goldens.\n' >>"$summary"
        touch "$passed"
    else
        printf '\n**The check failed** with these goldens.\n' >>"$summary"
        return 1
    fi
}

write_patch() {
    if [ ! -f "$passed" ]; then
        echo "error: there is no refresh that passed its check; run 'make refresh' first" >&2
        return 1
    fi
    # An index of its own leaves whatever the user has staged alone.
    export GIT_INDEX_FILE="$work/index"
    git read-tree HEAD
    git add --all -- golden
    git diff-index --cached --binary HEAD -- golden >"$patch"
}

propose() {
    # A missing patch is an error, and an empty one is not.
    size=$(wc -c <"$patch")
    if [ "$size" -eq 0 ]; then
        echo "The goldens are up to date, so there is nothing to propose."
        return
    fi
    # The commit is built beside the checkout, whose branch and files stay as they are.
    export GIT_INDEX_FILE="$work/index"
    git read-tree HEAD
    git apply --cached --whitespace=nowarn --include="$(git rev-parse --show-prefix)golden/*" <"$patch"
    commit=$(git commit-tree -p HEAD -m "$title" "$(git write-tree)")
    git push --force origin "$commit:refs/heads/$branch"
    if [ -n "$(gh pr list --head "$branch" --state open --json number --jq '.[].number')" ]; then
        gh pr edit "$branch" --body-file "$summary"
    else
        gh pr create --head "$branch" --base "$(git branch --show-current)" --title "$title" --body-file "$summary"
    fi
}

case "$step" in
run) run "$@" ;;
patch) write_patch ;;
propose) propose ;;
*) echo "error: unknown step '$step'" >&2 && exit 2 ;;
esac
