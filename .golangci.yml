version: "2"
run:
  build-tags: [live]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    errcheck:
      # Printing to a terminal has nowhere to report its failure; writes of data are checked.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (github.com/skyl-go/skyl.Stream).Close, (io.Closer).Close, (io.ReadCloser).Close]
    nolintlint:
      require-explanation: true
      require-specific: true
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
