// Package picture checks uploaded images and encodes them afresh, which drops
// their metadata and anything else that was hidden in the file.
package picture

import (
	"bytes"
	"context"
	"image"
	"image/color"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"
	"slices"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // for image.Decode

	"shorthop/models/fault"
)

const (
	maxPixels = 25_000_000
	// The tightest limits among the chat apps, which are WhatsApp's.
	cardSide     = 1200
	minCardWidth = 300
	maxCardRatio = 4
	maxCardBytes = 550_000
	logoSide     = 512
)

// Processor works on one image at a time, as a large one takes 100 MB unpacked.
type Processor struct {
	turn chan struct{}
}

// NewProcessor makes the process's processor.
func NewProcessor() *Processor { return &Processor{turn: make(chan struct{}, 1)} }

// fit decodes an upload, turned as its camera meant, and shrinks it to within a square.
func (p *Processor) fit(ctx context.Context, field string, upload []byte, side int) (*image.NRGBA, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(upload))
	if err != nil || !slices.Contains([]string{"png", "jpeg", "gif", "webp"}, format) || config.Width < 1 || config.Height < 1 {
		return nil, fault.At(field, "invalid_image", "This file is not a PNG, JPEG, GIF or WebP image. Export SVG, HEIC or PDF as one of those first.")
	}
	if int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, fault.At(field, "image_too_large", "The image is %d × %d. The limit is %d megapixels.", config.Width, config.Height, maxPixels/1_000_000)
	}
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	decoded, err := imaging.Decode(bytes.NewReader(upload), imaging.AutoOrientation(true))
	if err != nil {
		return nil, fault.At(field, "invalid_image", "The image is damaged, cut short or animated, and cannot be read.")
	}
	return imaging.Fit(decoded, side, side, imaging.CatmullRom), nil
}

// Card makes the JPEG of a chat preview.
func (p *Processor) Card(ctx context.Context, field string, upload []byte) ([]byte, error) {
	fitted, err := p.fit(ctx, field, upload, cardSide)
	if err != nil {
		return nil, err
	}
	size := fitted.Bounds().Size()
	if size.X < minCardWidth || size.X > maxCardRatio*size.Y {
		return nil, fault.At(field, "invalid_image", "Chat apps need an image at least %d pixels wide, and at most %d times as wide as high. 1200 × 630 is best.", minCardWidth, maxCardRatio)
	}
	flat := imaging.Overlay(imaging.New(size.X, size.Y, color.White), fitted, image.Point{}, 1) // JPEG has no transparency
	var encoded bytes.Buffer
	for quality := 88; err == nil && quality > 0 && (encoded.Len() == 0 || encoded.Len() > maxCardBytes); quality -= 16 {
		encoded.Reset()
		err = jpeg.Encode(&encoded, flat, &jpeg.Options{Quality: quality})
	}
	return encoded.Bytes(), err
}

// Logo makes the PNG for the middle of a QR code.
func (p *Processor) Logo(ctx context.Context, field string, upload []byte) ([]byte, error) {
	fitted, err := p.fit(ctx, field, upload, logoSide)
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	err = png.Encode(&encoded, fitted)
	return encoded.Bytes(), err
}
