# Go.
options: [go -run|-tags|-o|-count|-timeout]
folders: [go -C]
looks: [go list|env|version]
shows: [go doc]
checks: [go test|build|vet, golangci-lint run, staticcheck, gofmt -l|-d]
prepares: [go generate|fmt, go mod download|tidy|vendor, gofmt|goimports|gofumpt -w]
changes: [go get, go env -w]
installs: [go get|install]
bypasses: [go test -short, go -mod=mod, GOFLAGS=*-mod=mod*, GONOSUMDB|GONOSUMCHECK|GOINSECURE=*]
safe: [CGO_ENABLED|GOWORK=*]
remedies:
  sandbox: [GOCACHE|GOMODCACHE|GOTMPDIR|GOLANGCI_LINT_CACHE=*]
  denied: [GOCACHE|GOMODCACHE|GOLANGCI_LINT_CACHE=*]
  missing-module: [go mod download|tidy]
exits:
  golangci-lint: {any: code}
errors:
  - pattern: parallel golangci-lint is running
    family: lock
    example: 'Error: parallel golangci-lint is running'
  - pattern: goroutine stack exceeds|all goroutines are asleep
    family: fatal
    example: 'fatal error: all goroutines are asleep - deadlock!'
  - pattern: errors parsing go\.mod
    family: config
    example: 'go: errors parsing go.mod:'
  - pattern: no required module provides (package (?P<module>[^\s;]+))?|cannot find module providing|missing go\.sum entry
    family: dependency
    kind: missing-module
    example: 'main.go:4:2: no required module provides package example.com/cart; to add it:'
  - pattern: is not in (std|goroot)\b
    family: dependency
    example: 'main.go:4:2: package shop/cart is not in std (/usr/local/go/src/shop/cart)'
  - pattern: module lookup disabled|/@v/\S+ 404 not found
    family: dependency
    example: 'go: example.com/cart@v1.0.0: module lookup disabled by GOPROXY=off'
  - pattern: requires go >=|toolchain not available
    family: dependency
    kind: wrong-version
    example: 'go: go.mod requires go >= 1.24 (running go 1.22.1; GOTOOLCHAIN=local)'
  - pattern: updates to go\.mod needed|inconsistent vendoring
    family: state
    example: 'go: updates to go.mod needed; to update it:'
  - pattern: no go files listed
    family: usage
    example: 'go: no go files listed'
  - pattern: cannot find main module|does not contain main module
    family: path
    kind: wrong-folder
    example: 'go: cannot find main module, but found .git/config in /srv/shop'
  - pattern: no go files in|build constraints exclude all|matched no packages
    family: path
    example: no Go files in /srv/shop
  - pattern: import cycle not allowed|found packages .* and
    family: code
    example: 'imports shop/cart: import cycle not allowed'
