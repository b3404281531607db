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
          files: ["**/internal/approval/*.go", "**/internal/approval/{card,event,policy,secret,tier}/*.go", "**/binding/*.go", "!$test"]
          deny:
            - {pkg: net/http, desc: rules do no I/O}
            - {pkg: os, desc: rules do no I/O}
            - {pkg: github.com/argseal/argseal/store, desc: rules do no I/O}
            - {pkg: github.com/argseal/argseal/internal/records, desc: rules do no I/O}
            - {pkg: github.com/argseal/argseal/internal/config, desc: the config is turned into the rules' own types}
            - {pkg: github.com/argseal/argseal/internal/approval/service, desc: the service imports the rules}
        ports-stand-alone:
          files: ["**/binding/*.go", "**/store/store.go", "**/push/push.go", "!$test"]
          deny:
            - {pkg: github.com/argseal/argseal, desc: these import nothing of ours}
        service-knows-no-edge:
          files: ["**/internal/approval/service/*.go", "**/internal/records/**", "!$test"]
          deny:
            - {pkg: net/http, desc: the service knows no HTTP}
            - {pkg: github.com/argseal/argseal/internal/httpx, desc: the service knows no HTTP}
            - {pkg: github.com/argseal/argseal/ciba, desc: edges import the service}
            - {pkg: github.com/argseal/argseal/push, desc: edges import the service}
            - {pkg: github.com/argseal/argseal/internal/agent, desc: edges import the service}
            - {pkg: github.com/argseal/argseal/internal/web, desc: edges import the service}
            - {pkg: github.com/argseal/argseal/internal/admin, desc: edges import the service}
        keys-use-records:
          files: ["**/tokens/**", "**/internal/records/**", "!$test"]
          deny:
            - {pkg: github.com/argseal/argseal/internal/approval/service, desc: "keys, sessions and leases use records"}
            - {pkg: github.com/argseal/argseal/ciba, desc: edges import the tokens}
        edges-never-touch-the-store:
          files: ["**/internal/web/**", "**/internal/agent/api/*.go", "**/internal/admin/adminapi/*.go", "**/internal/user/scim/*.go", "**/ciba/openid/*.go", "!$test"]
          deny:
            - {pkg: github.com/argseal/argseal/store, desc: edges go through the service}
        stores-know-no-rule:
          files: ["**/store/{sqlite,redis,postgres,internal}/**", "!$test"]
          deny:
            - {pkg: github.com/argseal/argseal/internal/approval, desc: no back end knows what a state or a tier is}
            - {pkg: github.com/argseal/argseal/internal/records, desc: records import the store}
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
  build-tags: [interop]
  allow-parallel-runners: true
