version: "2"
linters:
  default: standard
  disable: [govet] # go vet runs by itself
  enable: [errorlint, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
