// Package resolve decides what a visitor to a short link gets.
//
// The cache holds links, never decisions: expiry, pause and blocks are judged
// on each request. A cache hit does no SQL. The package writes no table.
package resolve

import (
	"shorthop/internal/clock"
	"shorthop/models/blocklist"
	"shorthop/models/clicks"
	"shorthop/models/codes"
	"shorthop/models/destination"
	"shorthop/models/links"
)

// qrFlag in a short link's query marks a scan of its QR code.
const qrFlag = "qr"

// Verdict is the kind of answer.
type Verdict int

// The verdicts.
const (
	Unknown Verdict = iota // also a paused link, which must not give itself away
	Redirect
	Gone
	Blocked
)

// Visit is a request for a short link. Its strings may point into the
// request's buffer: nothing here keeps them.
type Visit struct {
	Path  string // percent-decoded, without the leading slash
	Query string // raw
	Head  bool
	clicks.Visitor
}

// Answer is what to send.
type Answer struct {
	Verdict  Verdict
	Location string
}

// Resolver answers visits.
type Resolver struct {
	Cache    *Cache
	Blocks   *blocklist.Service
	Recorder *clicks.Recorder
	Clock    *clock.Clock
}

// Answer decides a visit. When that is a redirect, its click is in the spool
// before Answer returns.
func (r *Resolver) Answer(visit *Visit) (Answer, error) {
	code, target, err := r.find(visit.Path)
	now := r.Clock.Now().UnixMilli()
	switch {
	case code == nil:
		return Answer{Verdict: Unknown}, err
	case target.Deleted:
		return Answer{Verdict: Gone}, nil
	case r.Blocks.Match(target.Host) != nil:
		return Answer{Verdict: Blocked}, nil
	case now >= target.ExpiresAt:
		return Answer{Verdict: Gone}, nil
	case target.Paused:
		return Answer{Verdict: Unknown}, nil
	}

	location := target.URL
	query, scanned := destination.TakeFlag(visit.Query, qrFlag)
	if target.ForwardQuery {
		location = destination.Forward(location, query)
	}
	if !visit.Head {
		r.Recorder.Record(&clicks.Hit{
			At: now, WorkspaceID: code.WorkspaceID, LinkID: code.LinkID, Code: code.Spelling,
			UTM: destination.UTMQuery(location), QR: scanned, Visitor: visit.Visitor,
		})
	}
	return Answer{Verdict: Redirect, Location: location}, nil
}

func (r *Resolver) find(path string) (*links.Code, *links.Target, error) {
	var room [4]string
	for _, candidate := range codes.Candidates(path, room[:0]) {
		group, err := r.Cache.get(codes.KeyOf(codes.DefaultDomain, candidate))
		if code, target := group.Find(candidate); code != nil || err != nil {
			return code, target, err
		}
	}
	return nil, nil, nil
}
