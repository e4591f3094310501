package journal

import (
	"context"
	"errors"
	"slices"

	"agent-ls/internal/agentproto"
	"agent-ls/internal/store"
)

// Part is a turn, or with URIs or HunkIDs some of its changes.
type Part struct {
	Ref
	URIs, HunkIDs []string
}

// run is one request to undo or redo parts of any number of turns.
type run struct {
	journal *Journal
	params  agentproto.ChangesParams
	way     Direction
	report  report
	// simulation stands for the workspace in a dry run over several turns, each of which meets what the last one left.
	simulation *simulatedFiles
}

// Restore undoes or redoes the part of a turn that params selects. Unless params has KeepRunning, it fails with
// store.ErrBusy while the turn runs. If it is interrupted, calling it again finishes the work.
func (j *Journal) Restore(ctx context.Context, ref Ref, params agentproto.ChangesParams, way Direction) (agentproto.UndoResult, error) {
	return j.RestoreAll(ctx, []Part{{ref, params.URIs, params.HunkIDs}}, params, way)
}

// RestoreAll is Restore for one or more parts, in their order, with one result. That has the first part's TurnID.
func (j *Journal) RestoreAll(ctx context.Context, parts []Part, params agentproto.ChangesParams, way Direction) (agentproto.UndoResult, error) {
	if params.AskFirst {
		if err := j.checkConsent(parts, params); err != nil {
			return agentproto.UndoResult{TurnID: parts[0].Turn}, err
		}
	}
	r := j.newRun(params, way, len(parts) > 1)
	err := r.restoreAll(ctx, parts)
	if !params.DryRun {
		j.announceChange()
	}
	return r.report.result(j.ws, parts[0].Ref, way, params.DryRun), err
}

// Since lists a conversation's turns from one on, newest first. That includes its jobs, and turns that were replaced.
func (j *Journal) Since(conversation, turnID string) (parts []Part) {
	for _, ref := range j.refs(conversation) {
		if ref.Turn >= turnID {
			parts = append(parts, Part{Ref: ref})
		}
	}
	return parts
}

func (j *Journal) newRun(params agentproto.ChangesParams, way Direction, sharesSimulation bool) *run {
	r := &run{journal: j, params: params, way: way}
	if params.DryRun && sharesSimulation {
		r.simulation = newSimulation(j.ws, func(string) bool { return true })
	}
	return r
}

func (r *run) requestFor(part Part) request {
	return newRequest(agentproto.ChangesParams{URIs: part.URIs, HunkIDs: part.HunkIDs, Force: r.params.Force}, r.way)
}

// load loads a turn, onto a simulation if this is a dry run.
func (r *run) load(ref Ref) (*turn, error) {
	t, err := r.journal.loadCurrent(ref, r.params.DryRun)
	switch {
	case err != nil:
		return nil, err
	case r.simulation != nil:
		t.files = r.simulation
	case r.params.DryRun:
		t.simulate()
	}
	return t, nil
}

// restoreAll takes every lock first, so that a turn that is busy elsewhere fails the request before anything has changed.
func (r *run) restoreAll(ctx context.Context, parts []Part) error {
	recorders := make([]*Recorder, len(parts))
	for i, part := range parts {
		if r.params.DryRun {
			break
		}
		if r.params.KeepRunning {
			recorders[i] = r.journal.pause(part.Ref)
		}
		if recorders[i] != nil {
			defer recorders[i].changing.Unlock()
			continue
		}
		unlock, err := r.journal.lock(part.Ref)
		if errors.Is(err, store.ErrBusy) {
			return err
		} else if err == nil {
			defer unlock()
		}
	}
	for i, part := range parts {
		if err := r.restorePart(ctx, part, recorders[i]); err != nil {
			return err
		}
	}
	return nil
}

// restorePart is given the turn's recorder if that turn is still running.
func (r *run) restorePart(ctx context.Context, part Part, running *Recorder) error {
	t, err := r.load(part.Ref)
	if err != nil {
		return err
	}
	one := &restoration{turn: t, request: r.requestFor(part), marker: &marker{turn: t, dryRun: r.params.DryRun}, report: &r.report}
	defer one.marker.close()
	one.guard = t.newGuard(one.request)
	if running != nil {
		one.marker.data, one.marker.borrowsData = running.data, true
	} else {
		one.marker.summarize()
	}
	if r.way == Undo && !one.request.isPartial() {
		one.addTurnNotes(running != nil)
		if running == nil {
			one.cleanUpAfterCrash()
		}
	}
	for _, e := range t.selectEntries(one.request) {
		err = ctx.Err()
		if err != nil {
			break
		}
		if e.observed && r.way == Undo && r.params.KeepObserved {
			one.decline(e)
		} else {
			one.restore(ctx, e)
		}
	}
	if one.marker.err != nil {
		r.report.notes = append(r.report.notes, "The undo journal could not be updated: "+one.marker.err.Error())
	}
	return err
}

// pause returns the recorder of a turn that runs in this process, with its changing lock held, or else nil.
func (j *Journal) pause(ref Ref) *Recorder {
	found, _ := j.recording.Load(ref)
	recorder, _ := found.(*Recorder)
	if recorder == nil {
		return nil
	}
	recorder.changing.Lock()
	if _, stillRuns := j.recording.Load(ref); !stillRuns {
		recorder.changing.Unlock()
		return nil
	}
	return recorder
}

// interjection is a mark or a split that was stored before some step, and so while its turn ran.
type interjection struct {
	beforeStep int
	ids        []string
	// onlyKeeps is set for a markKept.
	onlyKeeps bool
}

// wasReviewedBefore reports whether the user dealt with part of an entry before the turn's step with this number.
// That step is then not merged into the entry, as merging would change the ids that the user's marks refer to.
func (t *turn) wasReviewedBefore(earlier *entry, step int) bool {
	between := slices.DeleteFunc(slices.Clone(t.interjections), func(i interjection) bool {
		return i.beforeStep <= earlier.steps[len(earlier.steps)-1] || i.beforeStep > step
	})
	if len(between) == 0 {
		return false
	}
	asItWas := *earlier
	asItWas.id = changeID(t.ref, earlier.steps[0], "", "")
	t.findHunks(&asItWas)
	own := newRequest(agentproto.ChangesParams{HunkIDs: asItWas.ids()}, Undo)
	return slices.ContainsFunc(between, func(i interjection) bool {
		// A kept hunk can be merged: it gets a new id only if its text changes, and then needs a new review.
		return slices.ContainsFunc(i.ids, own.covers) && (!i.onlyKeeps || len(asItWas.hunks) == 0)
	})
}
