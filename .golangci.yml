version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, nilnesserr, unconvert, usestdlibvars, wastedassign]
  settings:
    errcheck:
      # Closing what was only read cannot lose data; writers check Sync or Close themselves.
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*os.File).Close
        - (*os.Root).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    staticcheck:
      # Errors here are often whole sentences for a user or a model.
      checks: [all, -ST1005]
    misspell:
      ignore-rules: [cancelled]
formatters:
  enable: [gofmt]
