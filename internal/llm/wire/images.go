package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/gif" // These three register their formats with image.DecodeConfig.
	_ "image/jpeg"
	_ "image/png"
	"math"
	"slices"
	"strings"

	"agent-ls/internal/llm"
)

// singleSuspects is how many images are each left out alone, before all the new ones are left out together.
const singleSuspects = 3

// imageSearch finds out which images a server refuses. Errors seldom say which one they mean, so it leaves out one set
// of suspects after another until a request passes.
type imageSearch struct {
	origin string
	// leftOut holds the ids of the suspects that the current attempt goes without.
	leftOut []string
	untried [][]string
	started bool
}

// id names an image as sent to this model. Another model may well accept it.
func (s *imageSearch) id(picture llm.Image) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(s.origin+" "+picture.Data)))
}

// next moves on to the next set of suspects, and reports whether there is one.
func (s *imageSearch) next(req llm.Request, failure *Failure) bool {
	if !s.started {
		s.started, s.untried = true, s.suspects(req, failure)
	}
	if len(s.untried) == 0 {
		return false
	}
	s.leftOut, s.untried = s.untried[0], s.untried[1:]
	return true
}

// suspects lists the sets of images to leave out, smallest first. The images from before the model's last reply were
// accepted once, so they go last.
func (s *imageSearch) suspects(req llm.Request, failure *Failure) (sets [][]string) {
	var all, recent []string
	sides := map[string]int{}
	for _, message := range req.Messages {
		if message.Role == llm.RoleAssistant {
			recent = nil
		}
		for _, picture := range imagesOf(message) {
			id := s.id(picture)
			if !slices.Contains(req.RefusedImages, id) && !slices.Contains(all, id) {
				all, recent, sides[id] = append(all, id), append(recent, id), longerSide(picture)
			}
		}
	}
	if !failure.matches(saysNoImages) {
		slices.SortStableFunc(recent, func(a, b string) int { return cmp.Compare(sides[b], sides[a]) })
		for _, id := range recent[:min(len(recent), singleSuspects)] {
			sets = append(sets, []string{id})
		}
		if len(recent) > 1 {
			sets = append(sets, recent)
		}
	}
	if len(all) > 0 && (len(sets) == 0 || len(all) > len(recent)) {
		sets = append(sets, all)
	}
	return sets
}

func imagesOf(message llm.Message) []llm.Image {
	images := slices.Clip(message.Images)
	for _, result := range message.Results {
		images = append(images, result.Images...)
	}
	return images
}

// longerSide is in pixels. An image that cannot be read counts as the largest, as it is the likeliest to be refused.
func longerSide(picture llm.Image) int {
	size, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(picture.Data)))
	if err != nil {
		return math.MaxInt
	}
	return max(size.Width, size.Height)
}

// filter returns the request with a note in place of each image that was refused before, or is a suspect now.
func (s *imageSearch) filter(req llm.Request) llm.Request {
	unwanted := slices.Concat(req.RefusedImages, s.leftOut)
	if len(unwanted) == 0 {
		return req
	}
	drop := func(text *string, images *[]llm.Image) {
		kept := slices.DeleteFunc(slices.Clone(*images), func(picture llm.Image) bool { return slices.Contains(unwanted, s.id(picture)) })
		*text += strings.Repeat("\n[An image was left out, as the model server refused it.]", len(*images)-len(kept))
		*images = kept
	}
	req.Messages = slices.Clone(req.Messages)
	for i := range req.Messages {
		message := &req.Messages[i]
		drop(&message.Text, &message.Images)
		message.Results = slices.Clone(message.Results)
		for j := range message.Results {
			drop(&message.Results[j].Text, &message.Results[j].Images)
		}
	}
	return req
}
