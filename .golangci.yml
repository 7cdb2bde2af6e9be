version: "2"
linters:
  default: standard
  disable: [govet] # go vet runs by itself
  enable: [errorlint, lll, revive, unconvert, unparam]
  settings:
    lll: {line-length: 120, tab-width: 4}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [lll], path: _test\.go} # a test's cases are often one line each
formatters:
  enable: [gofmt]
