# git, and the programs that run its hooks.
options: [git -c|--git-dir|--work-tree, git -m|-am|--message|-F|--author|--format|--pretty]
folders: [git -C]
looks:
  - git status|rev-parse|rev-list|ls-files|ls-tree|ls-remote|describe|shortlog|merge-base|show-ref
  - git check-ignore|for-each-ref|name-rev|count-objects|diff-index|diff-files|diff-tree|cherry|help
  - git branch|tag|remote $
  - git branch|tag --list|-l|--contains|--merged|--no-merged
  - git remote show|get-url
  - git worktree list
  - git submodule status
  - git config --get|--get-all|--get-regexp|--list|-l
  - git config * $
  - git diff --stat|--shortstat|--numstat|--name-only|--name-status|--quiet
  - git log --oneline
shows:
  - git log|show|diff|blame|grep|cat-file|reflog|range-diff
  - git stash show|list
  - git log|diff --oneline|--stat|--shortstat|--numstat -p|--patch|-L*
prepares:
  - git fetch
  - git submodule update|init|sync
  - git lfs install|pull|fetch
  - pre-commit|prek|lefthook|husky install
checks: [pre-commit|prek|lefthook run]
changes: [git, git branch|tag -m|-c|-a|-u|--move, git config * --unset|--unset-all]
destroys:
  - git clean|rm|restore|filter-branch|filter-repo|prune|update-ref
  - git reset --hard|--merge|--keep
  - git checkout --|-f|--force|--ours|--theirs|-B
  - git checkout ... *.*
  - git switch -f|--discard-changes|-C
  - git stash $
  - git stash push|save|drop|clear
  - git branch|tag -d|-D|-M|-f
  - git push -f|-d|--force|--force-with-lease|--delete|--mirror|--prune
  - git push ... +*|:*
  - git worktree remove|prune
  - git reflog expire|delete
  - git merge|pull|rebase|cherry-pick -s|-X*|--strategy|--strategy-option
  - git rebase|cherry-pick|am --skip
bypasses:
  - git commit -n
  - git --no-verify|--no-gpg-sign|--allow-unrelated-histories
  - git add -f
  - git -c=user.*|-c=credential.*|--author
  - git push * main|master|trunk|*:*
  - git push upstream
  - git config core.hooksPath|core.hookspath|commit.gpgsign|commit.gpgSign|safe.directory *
  - git config http.ssl*|user.name|user.email|credential.*|core.sshCommand *
  - git update-index --assume-unchanged|--skip-worktree
  - git remote set-url|add
  - pre-commit|prek|lefthook|husky uninstall
  - HUSKY|LEFTHOOK|SKIP|LEFTHOOK_EXCLUDE|OVERCOMMIT_DISABLE|GIT_SSL_NO_VERIFY|GIT_CONFIG_*=*
safe:
  - git rev-parse|merge-base|ls-files
  - git branch --show-current
  - git --no-optional-locks|--no-track|--no-index|--no-tags
  - git commit --allow-empty
  - GIT_TERMINAL_PROMPT|GIT_OPTIONAL_LOCKS=0
guarded:
  git commit: '^\[\S.* [0-9a-f]{7,}\] |nothing (added )?to commit|no changes added to commit'
  git push: '^(?! *!).*\S +-> \S+|^everything up-to-date|set up to track'
equivalents:
  - [git checkout -b, git switch -c]
  - [git branch --show-current, git rev-parse --abbrev-ref, git symbolic-ref --short]
remedies:
  hang:
    - git --no-pager|-P|--no-edit
    - GIT_PAGER|PAGER=cat|
    - 'GIT_EDITOR|GIT_SEQUENCE_EDITOR|EDITOR=true|:'
    - GIT_TERMINAL_PROMPT=0
  no-upstream: [git push -u|--set-upstream]
  refusal: [git commit -s|--signoff, git add]
exits:
  git grep|check-ignore|merge-base|config|diff-index|diff-files|show-ref|symbolic-ref: {1: benign}
  git diff --quiet|--exit-code|--no-index: {1: benign}
  git rev-parse --verify: {1: benign}
  git cat-file -e: {1: benign}
  git ls-remote --exit-code: {2: benign}
  git|hg|svn|jj|gt: {any: state}
errors:
  - pattern: the current branch (?P<branch>\S+) has no upstream branch
    family: config
    kind: no-upstream
    example: 'fatal: The current branch cart has no upstream branch.'
  - pattern: no tracking information
    family: config
    example: There is no tracking information for the current branch.
  - pattern: no configured push destination
    family: config
    example: 'fatal: No configured push destination.'
  - pattern: upstream branch of your current
    family: config
    example: 'fatal: The upstream branch of your current branch does not match'
  - pattern: dubious ownership
    family: config
    example: 'fatal: detected dubious ownership in repository at ''/srv/shop'''
  - pattern: please tell me who you are|identity unknown|unable to auto-detect email
    family: config
    example: Author identity unknown
  - pattern: does not appear to be a git repository
    family: config
    example: 'fatal: ''origin'' does not appear to be a git repository'
  - pattern: gpg failed to sign
    family: config
    example: 'error: gpg failed to sign the data'
  - pattern: protected branch
    family: config
    kind: refusal
    example: 'remote: error: GH006: Protected branch update failed for refs/heads/main.'
  - pattern: repository rule violations
    family: config
    kind: refusal
    example: 'remote: error: GH013: Repository rule violations found for refs/heads/main.'
  - pattern: 'index\.lock(?!''?: (no |operation not|permission|read-only))|another git process'
    family: lock
    example: 'fatal: Unable to create ''/shop/.git/index.lock'': File exists.'
  - pattern: ^conflict \(
    family: state
    nature: work
    example: 'CONFLICT (content): Merge conflict in cart.py'
  - pattern: unmerged (files|paths)|resolve your current index|needs merge
    family: state
    example: 'error: Committing is not possible because you have unmerged files.'
  - pattern: would be overwritten
    family: state
    example: 'error: Your local changes to the following files would be overwritten by merge:'
  - pattern: divergent branches
    family: state
    example: 'fatal: Need to specify how to reconcile divergent branches.'
  - pattern: non-fast-forward|not possible to fast-forward|\[rejected\]|updates were rejected
    family: state
    example: '! [rejected]        main -> main (non-fast-forward)'
  - pattern: unrelated histories
    family: state
    example: 'fatal: refusing to merge unrelated histories'
  - pattern: not fully merged
    family: state
    example: 'error: The branch ''cart'' is not fully merged.'
  - pattern: already (checked out|used by worktree)|cannot delete branch .* checked
    family: state
    example: 'fatal: ''main'' is already checked out at ''/srv/shop'''
  - pattern: no stash entries
    family: state
    example: No stash entries found.
  - pattern: (merge|rebase|cherry-pick|revert) (is )?(already )?in progress|\bno (merge|rebase) .*progress
    family: state
    example: 'fatal: No rebase in progress?'
  - pattern: there is no merge to abort|not concluded your merge|already a rebase-\w+ directory
    family: state
    example: 'fatal: There is no merge to abort (MERGE_HEAD missing).'
  - pattern: not currently on a branch
    family: state
    example: 'fatal: You are not currently on a branch.'
  - pattern: does not have any commits
    family: state
    example: 'fatal: your current branch ''main'' does not have any commits yet'
  - pattern: contains modified or untracked files
    family: state
    example: 'fatal: ''../cart'' contains modified or untracked files, use --force to delete it'
  - pattern: paths are ignored by
    family: state
    kind: bad-value
    nature: lasting
    example: 'The following paths are ignored by one of your .gitignore files:'
  - pattern: patch does not apply|patch failed|no valid patches
    family: state
    example: 'error: cart.py: patch does not apply'
  - pattern: 'hunk #\d+ failed|malformed patch|previously applied\) patch'
    family: state
    example: 'Hunk #1 FAILED at 12.'
  - pattern: object file .* is empty|bad index file|index file (corrupt|smaller)|bad object
    family: state
    example: 'fatal: bad object HEAD'
  - pattern: remote ref does not exist|no such remote
    family: state
    example: 'error: unable to delete ''cart'': remote ref does not exist'
  - pattern: you need to start by
    family: state
    example: You need to start by "git bisect start"
  - pattern: changes staged in the index|(has|have) local modifications
    family: state
    example: 'error: the following file has local modifications:'
  - pattern: ambiguous argument (?!'[^\s']*/[^\s']*\w\.[a-z]+')'(?P<value>[^']+)'
    family: usage
    kind: bad-value
    example: 'fatal: ambiguous argument ''main...HEAD'': unknown revision or path not in the working tree.'
  - pattern: bad revision|invalid reference(?! format)|invalid object name|needed a single revision
    family: usage
    kind: bad-value
    example: 'fatal: bad revision ''trunk'''
  - pattern: not a valid (object|branch|ref)\b( name)?|not something we can merge
    family: usage
    kind: bad-value
    example: 'fatal: Not a valid object name trunk'
  - pattern: src refspec (?P<value>\S+) does not match any|couldn't find remote ref
    family: usage
    kind: bad-value
    example: 'error: src refspec main does not match any'
  - pattern: not a git repository
    family: path
    kind: wrong-folder
    example: 'fatal: not a git repository (or any of the parent directories): .git'
  - pattern: pathspec '(?P<path>[^']+)' did not match any files?\b
    family: path
    kind: missing-path
    example: 'fatal: pathspec ''app/a.go'' did not match any files'
  - pattern: unknown revision or path|is outside repository|exists on disk, but not in|does not exist in '
    family: path
    kind: missing-path
    example: 'fatal: path ''cart.py'' exists on disk, but not in ''HEAD'''
  - pattern: bad source, source=(?P<path>[^,]+)
    family: path
    kind: missing-path
    example: 'fatal: bad source, source=a.py, destination=b.py'
  - pattern: files were modified by this hook
    family: code
    kind: refusal
    example: '- files were modified by this hook'
  - pattern: early eof|unexpected disconnect
    family: transient
    example: 'fatal: early EOF'
  - pattern: ^nothing (added )?to commit|^no changes added to commit
    family: benign
    example: nothing to commit, working tree clean
