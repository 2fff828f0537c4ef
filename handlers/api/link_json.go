package api

import (
	"strconv"
	"time"

	"shorthop/models/fault"
	"shorthop/models/links"
)

// Link is a short link.
type Link struct {
	ID           string     `json:"id" doc:"A 64-bit number, as a string."`
	ShortCode    string     `json:"shortCode"`
	ShortURL     string     `json:"shortUrl"`
	LongURL      string     `json:"longUrl" doc:"Empty once the cleanup job has cleared an expired link."`
	Title        string     `json:"title"`
	Status       string     `json:"status" doc:"active, paused, expired, blocked or deleted. More may be added."`
	Paused       bool       `json:"paused"`
	ForwardQuery bool       `json:"forwardQuery"`
	CreatedAt    time.Time  `json:"createdAt"`
	UpdatedAt    time.Time  `json:"updatedAt"`
	ExpiresAt    *time.Time `json:"expiresAt" doc:"null is never."`
	TotalClicks  int64      `json:"totalClicks" doc:"Clicks by people."`
}

func linkJSON(link links.Link) Link {
	return Link{
		ID: strconv.FormatInt(link.ID, 10), ShortCode: link.Code, ShortURL: link.ShortURL, LongURL: link.URL, Title: link.Title,
		Status: string(link.Status), Paused: link.Paused, ForwardQuery: link.ForwardQuery,
		CreatedAt: link.CreatedAt.UTC(), UpdatedAt: link.UpdatedAt.UTC(), ExpiresAt: inUTC(link.ExpiresAt), TotalClicks: link.Clicks,
	}
}

func inUTC(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}

// LinkFields are what a caller may set. One that is left out keeps its default or its value.
type LinkFields struct {
	LongURL       *string             `json:"longUrl,omitempty" doc:"http or https, up to 8,192 bytes. A new link needs it."`
	CustomAlias   *string             `json:"customAlias,omitempty" doc:"3 to 64 of A-Z a-z 0-9 _ -. After a change, the old address keeps working."`
	Title         *string             `json:"title,omitempty" doc:"Up to 200 characters."`
	ExpiresInDays *int                `json:"expiresInDays,omitempty" doc:"1 to 36,500. The default for a new link is 1,825."`
	ExpiresAt     nullable[time.Time] `json:"expiresAt,omitempty" doc:"null is never. Not together with expiresInDays."`
	ForwardQuery  *bool               `json:"forwardQuery,omitempty" doc:"Pass the visitor's query on. The default is true."`
	Paused        *bool               `json:"paused,omitempty"`
}

// NewLink asks for a link.
type NewLink struct {
	LinkFields
	Reuse *bool `json:"reuse,omitempty" doc:"With no alias and no options, return the workspace's plain link to the same URL. The default is true."`
}

func (n NewLink) draft() (links.Draft, error) {
	draft, err := n.LinkFields.draft()
	draft.Another = n.Reuse != nil && !*n.Reuse
	return draft, err
}

func (f LinkFields) draft() (links.Draft, error) {
	draft := links.Draft{URL: f.LongURL, Alias: f.CustomAlias, Title: f.Title, ForwardQuery: f.ForwardQuery, Paused: f.Paused}
	switch {
	case f.ExpiresAt.sent && f.ExpiresInDays != nil:
		return draft, fault.At("expiresAt", "invalid_expiry", "Send expiresAt or expiresInDays, not both.")
	case f.ExpiresAt.sent:
		draft.Expiry = &links.Expiry{Never: f.ExpiresAt.value == nil, At: f.ExpiresAt.value}
	case f.ExpiresInDays != nil:
		draft.Expiry = &links.Expiry{Days: f.ExpiresInDays}
	}
	return draft, nil
}
