# Xcode, Swift and macOS.
options: [xcodebuild -scheme|-destination|-project|-workspace|-configuration|-sdk|-derivedDataPath]
launchers: [caffeinate]
checks: [xcodebuild, swiftlint|swiftc]
looks: [xcodebuild -list|-showdestinations|-version, xcrun simctl list, sw_vers]
prepares: [xcodegen, pod install]
bypasses: [xattr -d|-c, spctl|csrutil]
remedies:
  sandbox: [CLANG_MODULE_CACHE_PATH|SWIFTPM_MODULECACHE_OVERRIDE=*]
exits:
  swiftc|swiftlint: {any: code}
errors:
  - pattern: unable to find a (device|destination) matching
    family: usage
    kind: bad-value
    example: 'xcodebuild: error: Unable to find a device matching the provided destination specifier:'
  - pattern: xcode license
    family: config
    example: You have not agreed to the Xcode license agreements.
  - pattern: cannot be opened because the developer
    family: config
    example: '"tool" cannot be opened because the developer cannot be verified.'
  - pattern: active developer path
    family: dependency
    example: 'xcrun: error: invalid active developer path (/Library/Developer/CommandLineTools)'
  - pattern: bad cpu type|incompatible architecture
    family: dependency
    example: 'zsh: bad CPU type in executable: ./tool'
