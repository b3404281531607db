version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocognit, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    gocognit:
      min-complexity: 30
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way: edges, then the service, then rules and ports.
    depguard:
      rules:
        rules-do-no-io:
          files: ["**/internal/approval/*.go", "**/binding/*.go", "!$test"]
          deny:
            - {pkg: net/http, desc: rules do no I/O}
            - {pkg: os, desc: rules do no I/O}
            - {pkg: github.com/argseal/argseal/store, desc: rules do no I/O}
            - {pkg: github.com/argseal/argseal/internal/approval/service, desc: the service imports the rules}
        binding-stands-alone:
          files: ["**/binding/*.go", "!$test"]
          deny:
            - {pkg: github.com/argseal/argseal, desc: binding imports nothing of ours}
        service-knows-no-edge:
          files: ["**/internal/service/*.go", "!$test"]
          deny:
            - {pkg: net/http, desc: the service knows no HTTP}
            - {pkg: github.com/argseal/argseal/internal/httpx, desc: the service knows no HTTP}
        edges-never-touch-the-store:
          files: ["**/internal/{admin,api,console,openid,scim,web}/*.go", "!$test"]
          deny:
            - {pkg: github.com/argseal/argseal/store, desc: edges go through the service}
        stores-know-no-rule:
          files: ["**/internal/store/**/*.go", "**/internal/store/*.go", "!$test"]
          deny:
            - {pkg: github.com/argseal/argseal/internal/approval, desc: no back end knows what a state is}
            - {pkg: github.com/argseal/argseal/internal/approval/service, desc: the service imports the store}
            - {pkg: github.com/argseal/argseal/internal/approval/tier, desc: no back end knows what a tier is}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [gocognit, unparam]}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/argseal/argseal]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
