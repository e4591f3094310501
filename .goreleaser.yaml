version: 2
project_name: agent-ls

before:
  hooks:
    - go run ./release notices
    - go run ./release completions
    - npm --prefix editors/vscode ci

builds:
  - main: ./cmd/agent-ls
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    hooks:
      post:
        - go run ./release vsix {{ .Os }} {{ .Arch }} "{{ .Path }}" {{ .Major }}.{{ .Minor }}.{{ .Patch }} dist

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, LICENSE, THIRD_PARTY_NOTICES.md, completions/*, docs/*]

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/*.vsix

changelog:
  disable: true
release:
  disable: true
