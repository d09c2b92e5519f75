version: "2"

run:
  timeout: 20m

linters:
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - lll
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Text goes to buffered writers, whose Flush is checked, or to stderr.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    rules:
      # A string in backquotes cannot be broken.
      - linters: [lll]
        source: '`'
      # Where a Close can lose data, it is not deferred.
      - linters: [errcheck]
        source: '^\s*defer [\w.]+\.Close\(\)$'
      # These errors are LSF's own sentences, which other programs read.
      - linters: [staticcheck]
        path: ^internal/lsf/
        text: ST1005

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
