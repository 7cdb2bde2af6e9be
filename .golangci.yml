version: "2"
linters:
  default: standard
  enable: [errorlint, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
