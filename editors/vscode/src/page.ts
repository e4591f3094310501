/** The webview's document. It may load our own script, style and font, and pasted images; nothing else. */
export function page(dist: string, source: string, nonce: string): string {
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${source}; font-src ${source}; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="${dist}/webview.css">
<title>Agent</title>
</head>
<body><script nonce="${nonce}" src="${dist}/webview.js"></script></body>
</html>`;
}
