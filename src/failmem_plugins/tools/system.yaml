# The system's package and service managers.
looks: [systemctl status|is-active|is-enabled|list-units, brew list|info, brew services list]
prepares: [brew services start, systemctl start, service * start, brew bundle]
changes: [brew|apt|apt-get|dnf|yum|apk|pacman|winget|choco|systemctl|launchctl]
bypasses: [iptables|nft|ufw|pfctl|sysctl]
installs: [brew|apt|apt-get|dnf|yum|winget|choco|scoop|snap install, apk add, pacman -S]
safe: [brew shellenv, brew --prefix]
remedies:
  unreachable: [brew services start, systemctl start, service * start]
exits:
  systemctl is-active|is-enabled|status: {1: benign, 3: benign}
  systemctl|launchctl: {any: state}
  brew|apt|apt-get|dnf|yum|apk|pacman|winget|choco: {any: dependency}
errors:
  - pattern: unable to locate package|no installation candidate|unmet dependencies
    family: dependency
    example: 'E: Unable to locate package ripgrepp'
  - pattern: no available formula
    family: dependency
    example: 'Error: No available formula with the name "ripgrepp".'
  - pattern: not in the sudoers|terminal is required
    family: config
    example: 'sudo: a terminal is required to read the password'
