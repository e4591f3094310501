package llmtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"agent-ls/internal/json"
	"agent-ls/internal/llm"
)

// infillPaths has the endpoint of each fill-in-the-middle format, by its name in the settings.
var infillPaths = map[string]string{
	"llama.cpp": "/infill", "ollama": "/api/generate", "openai": "/v1/completions", "mistral": "/v1/fim/completions",
}

// InfillFormats lists the fill-in-the-middle formats.
func InfillFormats() []string { return []string{"llama.cpp", "ollama", "openai", "mistral"} }

// Infill is a request to fill in the middle.
type Infill struct {
	Format, Path, Model string
	// Prefix has the cursor's line too, which llama.cpp gets apart.
	Prefix, Suffix string
	// Extra is llama.cpp's field for other files.
	Extra     []struct{ Filename, Text string }
	MaxTokens int
	Raw       string
	Header    http.Header `json:"-"`
	// Remote is the client's end of the connection.
	Remote string
	// Ended is closed once the answer is complete, or the client has left.
	Ended <-chan struct{} `json:"-"`
}

// InfillSettings returns initializationOptions that select this server for chat, and for completion in one format.
func (s *Server) InfillSettings(format string) map[string]any {
	settings := s.Settings(Chat)
	settings["providers"].(object)["test"].(object)["fim"] = format
	settings["completion"] = object{"model": "test/filler"}
	return settings
}

// Fill answers the requests to fill in the middle, which take none of the chat's steps. It may be called concurrently.
func (s *Server) Fill(handler func(Infill) Step) { s.locked(func() { s.filler = handler }) }

// Infills returns the requests to fill in the middle so far.
func (s *Server) Infills() (infills []Infill) {
	s.locked(func() { infills = slices.Clone(s.infills) })
	return infills
}

func (s *Server) serveInfill(format string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client left.
		}
		request, invalid := parseInfill(format, body)
		request.Path, request.Header, request.Remote, request.Ended = r.URL.Path, r.Header, r.RemoteAddr, r.Context().Done()
		var filler func(Infill) Step
		var key string
		s.locked(func() {
			s.infills, filler, key = append(s.infills, request), s.filler, s.key
			if invalid == nil && filler == nil {
				invalid = errors.New("the test has not called Fill")
			}
			if invalid != nil {
				s.faults = append(s.faults, fmt.Sprintf("infill %d was refused: %v", len(s.infills), invalid))
			}
		})
		switch sent := keyIn(r.Header); {
		case key != "" && sent != key:
			respondToInfill(r.Context(), w, format, Fails(http.StatusUnauthorized, "Incorrect API key provided: "+sent))
		case invalid != nil:
			respondToInfill(r.Context(), w, format, Fails(http.StatusBadRequest, invalid.Error()))
		default:
			respondToInfill(r.Context(), w, format, filler(request))
		}
	}
}

func parseInfill(format string, body []byte) (Infill, error) {
	var sent struct {
		Model, Prompt, Suffix string
		Stream                bool
		InputPrefix           *string                           `json:"input_prefix"`
		InputSuffix           *string                           `json:"input_suffix"`
		InputExtra            []struct{ Filename, Text string } `json:"input_extra"`
		Predict               int                               `json:"n_predict"`
		MaxTokens             int                               `json:"max_tokens"`
		Options               struct {
			Predict int `json:"num_predict"`
		}
	}
	err := json.Unmarshal(body, &sent)
	request := Infill{Format: format, Model: sent.Model, Prefix: sent.Prompt, Suffix: sent.Suffix, MaxTokens: sent.MaxTokens, Raw: string(body)}
	switch {
	case err != nil:
		return request, err
	case !sent.Stream:
		return request, errors.New("this server only streams")
	case format == "llama.cpp" && (sent.InputPrefix == nil || sent.InputSuffix == nil):
		return request, errors.New("input_prefix and input_suffix are required")
	case format == "llama.cpp":
		request.Prefix, request.Suffix, request.Extra, request.MaxTokens = *sent.InputPrefix+sent.Prompt, *sent.InputSuffix, sent.InputExtra, sent.Predict
	case format == "ollama" && sent.Suffix == "":
		return request, errors.New("with no suffix, Ollama would answer as in a chat")
	case format == "ollama":
		request.MaxTokens = sent.Options.Predict
	}
	return request, nil
}

func respondToInfill(ctx context.Context, w http.ResponseWriter, format string, step Step) {
	if step.status != 0 {
		respond(ctx, w, chatFormat{}, step, nil, 0)
		return
	}
	out := &reply{Step: step, ctx: ctx, w: w}
	for delta := range out.textDeltas {
		out.write(infillEvent(format, delta, ""), false)
	}
	out.hold()
	ending := "stop"
	if step.stop == llm.StopLength {
		ending = "length"
	}
	out.write(infillEvent(format, "", ending), true)
}

func infillEvent(format, text, ending string) string {
	isLast := ending != ""
	choice := object{"text": text, "finish_reason": nil}
	switch format {
	case "ollama":
		return fmt.Sprintf("%s\n", encode(object{"response": text, "done": isLast, "done_reason": ending}))
	case "llama.cpp":
		stopType := strings.NewReplacer("stop", "eos", "length", "limit").Replace(ending)
		return fmt.Sprintf("data: %s\n\n", encode(object{"content": text, "stop": isLast, "stop_type": stopType}))
	case "mistral":
		choice = object{"delta": object{"content": text}, "finish_reason": nil}
	}
	if !isLast {
		return fmt.Sprintf("data: %s\n\n", encode(object{"choices": []object{choice}}))
	}
	choice["finish_reason"] = ending
	return fmt.Sprintf("data: %s\n\ndata: [DONE]\n\n", encode(object{"choices": []object{choice}}))
}
