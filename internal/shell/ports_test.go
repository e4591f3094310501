package shell

import (
	"fmt"
	"testing"
)

func TestAnnouncedPorts(t *testing.T) {
	for output, want := range map[string]string{
		"Local: http://localhost:5173/\nAPI: http://[::]:8000/": "[5173 8000]",
		"Example app listening on port 3000":                    "[3000]",
		"Tomcat started on port(s): 8080 (http)":                "[8080]",
		"12:30:01 Listening and serving HTTP on :8081":          "[8081]",
		"Running 12 tests at 12:30 in main.go:41":               "[]",
		"Port 3000 is in use\nlocalhost:99999":                  "[]",
	} {
		if got := fmt.Sprint(AnnouncedPorts(output)); got != want {
			t.Errorf("%q: got %s, want %s", output, got, want)
		}
	}
}
