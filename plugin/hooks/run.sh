#!/bin/sh
# Passes a hook's payload to failmem. It always exits 0, since Claude Code takes 2 as a block.

# In a subfolder or a worktree, Claude Code also reads the local settings of the main checkout.
project=${CLAUDE_PROJECT_DIR:-$PWD}
top=$project
while [ ! -e "$top/.git" ] && [ "$top" != "${top%[/\\]*}" ]; do
    top=${top%[/\\]*}
done
if [ -f "$top/.git" ]; then
    top=$(git -C "$top" rev-parse --git-common-dir 2>/dev/null)
    top=${top%/.git}
fi

# Where `failmem install` has added hooks of its own, every event would count twice.
# Their command is a line or, on Windows, a list of arguments.
ours='"command":"([^"\]|\\.)*-mfailmemhookclaude-code|"failmem","hook","claude-code"'
if cat "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
    "$project/.claude/settings.json" "$project/.claude/settings.local.json" \
    "${top:-$project}/.claude/settings.local.json" 2>/dev/null |
    tr -d ' \t\r\n' | grep -qE "$ours"; then
    exec cat >/dev/null
fi

if command -v failmem >/dev/null; then
    # A file in the project must not stand in for one of failmem's modules.
    PYTHONPATH='' PYTHONHOME='' failmem hook claude-code
elif grep -q '"hook_event_name" *: *"SessionStart"'; then
    echo '{"systemMessage": "The failmem plugin is idle: the failmem command is not on PATH. Install failmem with its extra mcp."}'
fi
exit 0
