// This keeps Go files inside node_modules out of the main module.
module agent-ls/editors/vscode
