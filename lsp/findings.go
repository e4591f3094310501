package lsp

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/session"
	"agent-ls/internal/text/markdown"
	"agent-ls/internal/text/source"
)

// The findings of /review are diagnostics, each with the code actions Fix and Dismiss.

// findingsDelay gathers the keystrokes of a moment into one update of the findings' places.
const findingsDelay = 100 * time.Millisecond

var findingSeverities = map[string]protocol.DiagnosticSeverity{
	agentproto.SeverityError:   protocol.DiagnosticSeverityError,
	agentproto.SeverityWarning: protocol.DiagnosticSeverityWarning,
	agentproto.SeverityNote:    protocol.DiagnosticSeverityInformation,
}

func asDiagnostic(f session.Finding) protocol.Diagnostic {
	return protocol.Diagnostic{
		Range: lspRange(f.Range), Severity: findingSeverities[f.Severity],
		Source: protocol.NewOptional(diagnosticSource), Message: protocol.String(plain(f.Message)),
	}
}

// moveFindingsSoon publishes the findings where an edit has moved them. That compares texts, so it is kept off the read loop.
func (s *server) moveFindingsSoon() {
	if !s.session.HasFindings() || s.diagnostics.isDue.Swap(true) {
		return
	}
	s.session.Go(func() {
		select {
		case <-time.After(findingsDelay):
			s.diagnostics.isDue.Store(false)
			s.publishDiagnostics()
		case <-s.session.Context().Done():
		}
	})
}

// findingActions offers to fix or dismiss the findings on the chosen lines.
func (s *server) findingActions(here commandArgs) (menu []action) {
	all := s.session.Findings()
	for _, f := range all {
		if f.URI != here.URI || f.Range.End.Line < here.Range.Start.Line || f.Range.Start.Line > here.Range.End.Line {
			continue
		}
		args, about := commandArgs{Finding: f.ID}, ` "`+shorten(f.Message)+`"`
		menu = append(menu,
			action{"Fix" + about, commandFixFinding, protocol.CodeActionKindQuickFix, args},
			action{"Dismiss" + about, commandDismiss, protocol.CodeActionKindQuickFix, args})
	}
	if len(menu) > 0 && len(all) > 1 {
		menu = append(menu, action{"Dismiss all findings", commandDismiss, protocol.CodeActionKindQuickFix, commandArgs{}})
	}
	return menu
}

// fixFinding is an inline edit of the block that holds a finding. The finding goes once that has changed something.
func (s *server) fixFinding(args commandArgs) error {
	all := s.session.Findings()
	i := slices.IndexFunc(all, func(f session.Finding) bool { return f.ID == args.Finding })
	if i < 0 {
		return errors.New("That finding is no longer open.")
	}
	finding, block := all[i], all[i].Range
	if doc := s.docs.Latest(finding.URI); doc != nil {
		block = source.BlockAt(doc.Text, finding.Range.Start.Line)
	}
	selection := s.ws.Select(finding.URI, &block)
	prompt := fmt.Sprintf("Fix what a review found on line %d:\n\n%s", finding.Range.Start.Line+1, markdown.Quote("text", finding.Message))
	s.session.GoAndReport(func() error {
		changed, err := s.chats.Fix(selection, prompt)
		if changed {
			s.session.DismissFinding(finding.ID)
		}
		return err
	})
	return nil
}

func (s *server) dismissFinding(args commandArgs) error {
	s.session.DismissFinding(args.Finding)
	return nil
}
