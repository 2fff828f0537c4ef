package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"shorthop/handlers/request"
	"shorthop/models/access"
	"shorthop/models/blocklist"
)

// NewBlock asks for a block.
type NewBlock struct {
	Kind   string `json:"kind" example:"domain"`
	Value  string `json:"value" example:"bad.example"`
	Reason string `json:"reason,omitempty"`
}

// Block is a block in force.
type Block struct {
	ID string `json:"id"`
	NewBlock
	CreatedAt time.Time `json:"createdAt"`
}

// BlockList is one page of blocks.
type BlockList struct {
	Items      []Block `json:"items" nullable:"false"`
	NextCursor *string `json:"nextCursor"`
}

func blockJSON(block blocklist.Block) Block {
	return Block{strconv.FormatInt(block.ID, 10), NewBlock{block.Kind, block.Value, block.Reason}, block.CreatedAt.UTC()}
}

func (p Parts) registerBlocks(api huma.API) {
	route(api, http.MethodPost, "/admin/blocks", huma.Operation{OperationID: "addBlock", Summary: "Block a destination", DefaultStatus: http.StatusCreated}, p.addBlock)
	route(api, http.MethodGet, "/admin/blocks", huma.Operation{OperationID: "listBlocks", Summary: "List blocks, newest first"}, p.listBlocks)
	route(api, http.MethodDelete, "/admin/blocks/{id}", huma.Operation{OperationID: "liftBlock", Summary: "Lift a block"}, p.liftBlock)
}

func (p Parts) addBlock(ctx context.Context, actor access.Actor, in *struct{ Body NewBlock }) (*reply[Block], error) {
	block, err := p.Blocks.Add(ctx, actor, blocklist.Draft(in.Body))
	return &reply[Block]{blockJSON(block)}, err
}

type cursorInput struct {
	Cursor int64 `query:"cursor" minimum:"1"`
}

func (p Parts) listBlocks(ctx context.Context, actor access.Actor, in *cursorInput) (*reply[BlockList], error) {
	blocks, err := p.Blocks.List(ctx, actor, in.Cursor)
	list := BlockList{Items: []Block{}}
	for _, block := range blocks {
		list.Items = append(list.Items, blockJSON(block))
	}
	if len(blocks) == blocklist.PageSize {
		list.NextCursor = &list.Items[len(blocks)-1].ID
	}
	return &reply[BlockList]{list}, err
}

type idInput struct {
	ID string `path:"id"`
}

func (p Parts) liftBlock(ctx context.Context, actor access.Actor, in *idInput) (*struct{}, error) {
	_, err := p.Blocks.Lift(ctx, actor, request.Number(in.ID))
	return &struct{}{}, err
}
