package agent

import "agent-ls/internal/llm"

// Providers count tokens only after a request, so until then sizes are estimated from bytes.

const (
	// bytesPerToken converts a budget of tokens into bytes. It is on the low side, so that what is sent will fit.
	bytesPerToken  = 3
	tokensPerImage = 1500
	// An overflow error never convinces us that the context window is smaller than this.
	minLearnedWindow = 6000
)

// tokensIn estimates the tokens of so many bytes, at 3.5 bytes each.
func tokensIn(bytes int) int { return bytes * 2 / 7 }

// bytesIn is the inverse of tokensIn.
func bytesIn(tokens int) int { return tokens * 7 / 2 }

// estimate returns the tokens of the next request: the provider's last count, and a guess for what was added since.
func (t *turn) estimate() int {
	tokens := t.known.Tokens + tokensOf(t.known.Messages[t.known.Counted:])
	if t.known.Tokens == 0 {
		tokens += tokensIn(t.prefixBytes())
	}
	return tokens
}

func tokensOf(messages []llm.Message) int {
	bytes, images := 0, 0
	for _, m := range messages {
		ownBytes, ownImages := m.Size()
		bytes, images = bytes+ownBytes, images+ownImages
	}
	return tokensIn(bytes) + images*tokensPerImage
}

// prefixBytes is the size of the system prompt and the tools, which every request repeats.
func (t *turn) prefixBytes() int {
	bytes := len(t.known.Prefix.System)
	for _, tool := range t.offeredTools {
		bytes += len(tool.Description) + len(tool.Schema)
	}
	return bytes
}

// isNearlyFull reports whether it is time to compact: the context is four fifths full, and a summary could
// free a fifth. Without the second test, a tiny window would be compacted at every step.
func (t *turn) isNearlyFull() bool {
	tokens := t.estimate()
	cannotShrink := max(t.compactedTo, t.prefixBytes()/bytesPerToken)
	return tokens > t.window*4/5 && tokens-cannotShrink > t.window/5
}

// learnWindow shrinks the window after the provider has refused a request of so many tokens as too long.
func (t *turn) learnWindow(refusedTokens int) {
	t.window = min(t.window, max(refusedTokens, minLearnedWindow))
}
