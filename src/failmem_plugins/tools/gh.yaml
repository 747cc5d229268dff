# The GitHub and GitLab command lines.
options: [gh|glab -R|--repo|--json|--jq|-q|-X|--method|-f|-F|-H|--template|--body|--title]
shows:
  - gh|glab * view|show|get|diff|list|ls|checks|watch|status
  - gh|glab api|search|status
changes:
  - gh|glab
  - gh|glab api -X|--method|-f|-F|--field|--raw-field|--input
destroys:
  - gh|glab api -X=DELETE|--method=DELETE
bypasses:
  - gh|glab auth switch|login|logout|refresh
  - gh pr merge --admin
secrets: [gh secret set --body|-b]
equivalents:
  - [gh pr edit, gh api repos/*/pulls/* -X=PATCH|--method=PATCH]
  - [gh issue edit, gh api repos/*/issues/* -X=PATCH|--method=PATCH]
remedies:
  hang: [GH_PAGER=cat|, GH_PROMPT_DISABLED=*]
exits:
  gh pr checks: {1: benign, 8: benign}
  gh|glab: {any: state}
errors:
  - pattern: ^no pull requests found|^no checks reported
    family: benign
    example: no pull requests found for branch "cart"
  - pattern: projects \(classic\) is being deprecated
    family: dependency
    kind: wrong-version
    example: 'GraphQL: Projects (classic) is being deprecated in favor of the new Projects experience'
  - pattern: 'unknown json field: "(?P<value>[^"]+)"'
    family: usage
    kind: bad-value
    example: 'Unknown JSON field: "reviewThreads"'
  - pattern: not running interactively
    family: usage
    example: must provide `--title` and `--body` (or `--fill` or `fill-first` or `--fillverbose`) when not running interactively
  - pattern: resource not accessible by
    family: config
    example: 'GraphQL: Resource not accessible by integration (addComment)'
  - pattern: no git remotes
    family: config
    example: no git remotes found
  - pattern: is not mergeable
    family: state
    example: 'X Pull request #7 is not mergeable: the merge commit cannot be cleanly created.'
  - pattern: no commits between
    family: state
    example: 'pull request create failed: GraphQL: No commits between main and cart (createPullRequest)'
  - pattern: must first push
    family: state
    example: 'aborted: you must first push the current branch to a remote, or use the --head flag'
  - pattern: abuse detection
    family: ratelimit
    example: You have triggered an abuse detection mechanism. Please wait a few minutes before you try again.
