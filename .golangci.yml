version: "2"
linters:
  default: standard
  enable: [errorlint, gocognit, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    gocognit:
      min-complexity: 40
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
