package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrNoPrompt means that no server offers a prompt of the given name.
var ErrNoPrompt = errors.New("no MCP server offers a prompt of that name")

// Prompt is a message that a server writes for the user from a few arguments.
type Prompt struct {
	// Name is SERVER:PROMPT, with a hyphen for any space, so that it can follow a slash as one word.
	Name        string
	Server      string
	Description string
	Arguments   []PromptArgument

	original string // the name that the server gave it
}

// PromptArgument is one argument of a Prompt. Its value is text.
type PromptArgument struct {
	Name, Description string
	Required          bool
}

// Usage shows the arguments, as in "CITY [STATE]".
func (p Prompt) Usage() string {
	var words []string
	for _, argument := range p.Arguments {
		word := strings.ToUpper(oneLine(argument.Name))
		if !argument.Required {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// Prompts starts the servers, and lists their prompts.
func (p *Pool) Prompts(ctx context.Context) []Prompt {
	return fromAll(ctx, p, p.servers, func(s *server) []Prompt { return s.prompts.get(ctx, s, "prompts", (*server).listPrompts) })
}

func (s *server) listPrompts(ctx context.Context, session *sdk.ClientSession) (prompts []Prompt, err error) {
	if offers := session.InitializeResult().Capabilities; offers == nil || offers.Prompts == nil {
		return nil, nil
	}
	listed, err := collect(session.Prompts(ctx, nil))
	for _, p := range listed {
		if p.Name == "" {
			continue
		}
		prompt := Prompt{
			Name:   strings.ReplaceAll(oneLine(s.name+":"+p.Name), " ", "-"),
			Server: s.name, Description: oneLine(cmp.Or(p.Description, p.Title)), original: p.Name,
		}
		for _, a := range p.Arguments {
			if a != nil && a.Name != "" {
				prompt.Arguments = append(prompt.Arguments, PromptArgument{a.Name, oneLine(a.Description), a.Required})
			}
		}
		prompts = append(prompts, prompt)
	}
	return prompts, err
}

// ExpandPrompt has a server write a prompt from the words that the user typed after its name. The name may leave
// out "SERVER:" where only one server has such a prompt. The error is ErrNoPrompt, or else one to show the user.
func (p *Pool) ExpandPrompt(ctx context.Context, name, words string) (Result, error) {
	prompt, err := p.findPrompt(ctx, name)
	if err != nil {
		return Result{}, err
	}
	arguments, unused, err := prompt.fill(words)
	if err != nil {
		return Result{}, err
	}
	s := p.servers[slices.IndexFunc(p.servers, func(s *server) bool { return s.name == prompt.Server })]
	answer, err := request(ctx, s, readTimeout, func(ctx context.Context, session *sdk.ClientSession) (*sdk.GetPromptResult, error) {
		return session.GetPrompt(ctx, &sdk.GetPromptParams{Name: prompt.original, Arguments: arguments})
	})
	if err != nil {
		return Result{}, fmt.Errorf("/%s failed: %w", prompt.Name, err)
	}
	result := promptResult(answer)
	if result.Text == "" && len(result.Images) == 0 {
		return Result{}, errors.New(s.report("wrote nothing for /" + prompt.Name + "."))
	}
	if unused != "" {
		result.Text += "\n\n" + unused
	}
	return s.withoutTokens(result), nil
}

func (p *Pool) findPrompt(ctx context.Context, name string) (Prompt, error) {
	var matches []Prompt
	var names []string
	for _, prompt := range p.Prompts(ctx) {
		if prompt.Name == name {
			return prompt, nil
		}
		if prompt.original == name {
			matches, names = append(matches, prompt), append(names, "/"+prompt.Name)
		}
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	if len(matches) > 1 {
		return Prompt{}, fmt.Errorf("Several MCP servers have that prompt. Use one of %s.", strings.Join(names, ", "))
	}
	for _, s := range p.servers {
		if s.name == p.ServerIn(name) && s.runningSession() == nil {
			return Prompt{}, errors.New(cmp.Or(strings.Join(s.problems(), " "), s.report("has not started yet.")))
		}
	}
	return Prompt{}, ErrNoPrompt
}

// promptResult joins a prompt's messages into one. A server cannot put words into the model's own mouth, so what it
// gives to the assistant is labelled instead.
func promptResult(answer *sdk.GetPromptResult) (result Result) {
	var parts []string
	speaker := sdk.Role("user")
	for _, message := range answer.Messages {
		if message == nil {
			continue
		}
		if message.Role != speaker && (message.Role == "user" || message.Role == "assistant") {
			speaker = message.Role
			parts = append(parts, "["+string(speaker)+"]")
		}
		parts = append(parts, result.add(message.Content))
	}
	result.setText(parts, "")
	return result
}

// fill gives the words to the arguments. NAME=VALUE sets one by its name. The other words go to the other arguments in
// order, and the last argument takes all that are left. Quotes make several words one. unused holds the words for which
// there was no argument.
func (p Prompt) fill(words string) (arguments map[string]string, unused string, err error) {
	arguments = map[string]string{}
	var positional strings.Builder
	for rest := strings.TrimSpace(words); rest != ""; {
		name, value, isPair := strings.Cut(rest, "=")
		i := slices.IndexFunc(p.Arguments, func(a PromptArgument) bool { return strings.EqualFold(a.Name, name) })
		if isPair && i >= 0 {
			arguments[p.Arguments[i].Name], rest = nextWord(value)
			continue
		}
		_, after := nextWord(rest)
		positional.WriteString(rest[:len(rest)-len(after)])
		rest = after
	}
	unused = strings.TrimSpace(positional.String())
	open := slices.DeleteFunc(slices.Clone(p.Arguments), func(a PromptArgument) bool {
		_, isSet := arguments[a.Name]
		return isSet
	})
	for i, argument := range open {
		word, rest := nextWord(unused)
		switch {
		case unused == "" && argument.Required:
			return nil, "", fmt.Errorf("/%s needs its argument %q. Write: /%[1]s %[3]s", p.Name, argument.Name, p.Usage())
		case unused == "":
		case i == len(open)-1 && rest != "":
			arguments[argument.Name], unused = unused, ""
		default:
			arguments[argument.Name], unused = word, rest
		}
	}
	return arguments, unused, nil
}

// nextWord splits off the first word, or the first quoted phrase. A quote within a word, as in "don't", is a letter.
func nextWord(s string) (word, rest string) {
	if s != "" && (s[0] == '"' || s[0] == '\'') {
		phrase, after, isClosed := strings.Cut(s[1:], s[:1])
		if rest := strings.TrimLeftFunc(after, unicode.IsSpace); isClosed && (after == "" || rest != after) {
			return phrase, rest
		}
	}
	end := strings.IndexFunc(s, unicode.IsSpace)
	if end < 0 {
		return s, ""
	}
	return s[:end], strings.TrimLeftFunc(s[end:], unicode.IsSpace)
}
