// Package picture makes an image file fit for a model. Start at Fit.
package picture

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/gif" // Importing a format lets image.Decode read it.
	"image/jpeg"
	"image/png"
	"net/http"
	"path"
	"slices"
	"strings"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // As for GIF.

	"agent-ls/internal/llm"
)

// These two are the limits of the strictest provider. They hold for all, as a conversation can change its model.
const (
	maxSide         = 2000
	maxEncodedBytes = 5 << 20
)

// maxPixels bounds the memory for decoding, as a small file can claim any size.
const maxPixels = 50_000_000

// HasExtension reports whether a file is named as an image that Fit can read.
func HasExtension(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(name)))
}

// Is reports whether data starts as a PNG, JPEG, GIF or WebP does.
func Is(data []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(data))
}

// Fit returns an image within every provider's limits, and a description of its size such as "640x480".
func Fit(data []byte) (fitted llm.Image, size string, err error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return llm.Image{}, "", fmt.Errorf("it is damaged (%w)", err)
	}
	size = fmt.Sprintf("%dx%d", config.Width, config.Height)
	if pixels := int64(config.Width) * int64(config.Height); pixels > maxPixels || pixels == 0 {
		return llm.Image{}, "", fmt.Errorf("it has %s pixels, and the limit is %d million", size, maxPixels/1_000_000)
	}
	// Even an image that fits is decoded. A provider that met a damaged one would refuse all images of the conversation.
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return llm.Image{}, "", fmt.Errorf("it is damaged or animated (%w)", err)
	}
	// Some providers refuse an animated GIF, and local servers cannot read WebP.
	isPortable := format == "png" || format == "jpeg"
	if isPortable && max(config.Width, config.Height) <= maxSide && fits(data) {
		return encoded("image/"+format, data), size, nil
	}
	scaled := shrink(decoded)
	if bounds := scaled.Bounds(); bounds != decoded.Bounds() {
		size += fmt.Sprintf(", scaled to %dx%d", bounds.Dx(), bounds.Dy())
	}
	fitted, err = compress(scaled, format == "jpeg")
	return fitted, size, err
}

// shrink also puts the image on white, as JPEG has no transparency.
func shrink(source image.Image) image.Image {
	size := source.Bounds().Size()
	if longest := max(size.X, size.Y); longest > maxSide {
		size = image.Pt(max(size.X*maxSide/longest, 1), max(size.Y*maxSide/longest, 1))
	}
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(scaled, scaled.Bounds(), image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(scaled, scaled.Bounds(), source, source.Bounds(), draw.Over, nil)
	return scaled
}

// compress prefers PNG, which keeps the text of a screenshot sharp.
func compress(picture image.Image, isPhoto bool) (llm.Image, error) {
	var out bytes.Buffer
	if !isPhoto && png.Encode(&out, picture) == nil && fits(out.Bytes()) {
		return encoded("image/png", out.Bytes()), nil
	}
	out.Reset()
	// At this quality even noise of the largest size fits.
	err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: 80})
	return encoded("image/jpeg", out.Bytes()), err
}

func fits(data []byte) bool { return base64.StdEncoding.EncodedLen(len(data)) <= maxEncodedBytes }

func encoded(mediaType string, data []byte) llm.Image {
	return llm.Image{MediaType: mediaType, Data: base64.StdEncoding.EncodeToString(data)}
}
