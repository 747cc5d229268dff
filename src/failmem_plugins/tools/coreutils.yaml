# Common utilities beyond POSIX, and their names on macOS and Linux.
shows: [bat|xxd|hexdump|base64|journalctl|dmesg, tmux capture-pane]
looks: [lsof|pgrep|pidof|fuser|whereis|whence|nproc|free|uptime|md5|md5sum|shasum|sha1sum|sha256sum|eza]
checks: [shellcheck|yamllint|sqlfluff|actionlint, bash|sh|zsh -n]
destroys: [trash, fuser -k]
safe: [nproc|pwd|date|mktemp, cat $]
equivalents:
  - [md5, md5sum]
  - [shasum, sha256sum, sha1sum]
  - [stat -c|--format, stat -f]
  - [date -d|--date, date -v|-j|-r]
  - [cat -A, cat -e|-v|-t, od -c, xxd, hexdump -C]
  - [cat, bat]
  - [ls, eza, tree, find]
  - [readlink -f, realpath]
  - [tac, tail -r]
  - [open, xdg-open]
exits:
  pgrep|pkill|pidof|lsof|fuser: {1: benign}
  whence: {1: benign, 2: benign}
  shellcheck|yamllint|sqlfluff: {any: code}
errors:
  - pattern: not in sorted order|is not sorted
    family: instrument
    example: 'comm: file 1 is not in sorted order'
  - pattern: input file is output file
    family: instrument
    example: 'cat: all.txt: input file is output file'
  - pattern: illegal (byte count|line count|time format)
    family: usage
    kind: bad-value
    example: 'head: illegal line count -- -5'
  - pattern: '-r not specified|^tail: option used|invalid field specification'
    family: usage
    kind: bad-usage
    example: 'cp: -r not specified; omitting directory ''src'''
  - pattern: '^base64: invalid input'
    family: state
    example: 'base64: invalid input'
