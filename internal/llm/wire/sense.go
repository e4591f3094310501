package wire

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Every server words its errors differently, and new wordings keep coming. So a failure is recognised by what it speaks
// of and what it says about that, not by whole sentences.

// topic is a pattern for lower-case text in which underscores have become spaces. It is compiled on first use.
type topic func() *regexp.Regexp

func newTopic(alternatives ...string) topic {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}

var (
	aboutWindow = newTopic(`context[ -]?(length|window|size|limit|overflow)`, `\bn ctx\b`,
		`max(imum)? (allowed )?(model|seq|sequence|prompt|input|context) (len|tokens)`)
	// aboutLength is about the length of the whole input.
	aboutLength = newTopic(`(prompt|input|conversation|history) (is |was )?too long`, `(prompt|input|model) (length|tokens?)\b`, `length of the messages`)
	aboutInput  = newTopic(`\b(prompts?|inputs?|messages?|conversation|history|context)\b`)
	aboutTokens = newTopic(`\btokens\b`, `\btoken (limit|count)`)
	aboutOutput = newTopic(`max ?(output |completion |new )?tokens`, `(output|completion) tokens`)
	aboutImages = newTopic(`image`, `multi-?modal`, `\bvision`)
	// aboutOtherLimits are the limits that a shorter conversation would not meet either.
	aboutOtherLimits = newTopic(`\b(tools?|functions?|schema|array|headers?|name|call id|cache control|deadline|retries|budget)\b`,
		`timed? ?out`, `string too long`)
	aboutRate = newTopic(`per[ -](second|min|hour|day)`, `\b[tr]p[mhd]\b`, `rate[ -]?limit`, `throttl`, `quota`, `please wait`)

	saysExcess = newTopic(`exceed`, `too (long|large|big|many|much)`, `(longer|larger|greater|bigger|more) than`, `overflow`, `surpass`,
		`\b(over|beyond|above) (the|its|this)\b`, `\b(is|of|supports|allows) only \d`, `reduce the`, `shorten`, `(not|n't) fit`, `is full`,
		`(must|should) (be|have) (<|\[|less|fewer|at most|no more)`, `(length|size|window|limit) is \d`, `limit (was |has been )?reached`,
		`reached (the|its)\b`, `\d (tokens )?> \d`)
	saysNoImages = newTopic(`image inputs?\b`, `multi-?modal`, `\bvision`, `must be a string`, `text[ -]only`,
		`(not|n't) (support|accept) image`, `images are not`, `image url.? is only supported`, `unknown variant .image`)
	saysModerated = newTopic(`flagged`, `moderation`, `content[ -]?(filter|policy|management)`, `guardrail`,
		`usage polic`, `safety (system|check|filter)`)
	saysRegion   = newTopic(`\b(country|territory)\b`, `(your|this) (region|location)`, `location is not supported`, `unsupported region`)
	saysNoCredit = newTopic(`credit balance`, `(insufficient|out of|no|available|more|enough) (credits?|balance|funds)\b`,
		`(key|spend|spending|budget) limit`, `budget (has been |was |is )?exceeded`, `exceeded (your |the )?budget`)

	affordable     = newTopic(`afford (?:only |up to )?(\d+)`)
	limitAndAmount = newTopic(`limit:? (\d+),.*requested:? ~?(\d+)`)
)

func (f *Failure) words() string {
	return strings.ReplaceAll(strings.ToLower(f.Message+" "+strings.Join(f.Codes, " ")), "_", " ")
}

func (f *Failure) matches(t topic) bool { return t().MatchString(f.words()) }

// figures returns the numbers that a topic captures, or nil if it does not match.
func (f *Failure) figures(t topic) (numbers []int) {
	for i, digits := range t().FindStringSubmatch(f.words()) {
		if number, _ := strconv.Atoi(digits); i > 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// overflows reports whether the request is longer than the model's context window.
func (f *Failure) overflows() bool {
	switch {
	case f.Status == http.StatusTooManyRequests, f.Status == http.StatusUnauthorized, !f.matches(saysExcess):
		return false
	case f.matches(aboutWindow):
		return true
	case f.matches(aboutRate):
		return false
	case f.matches(aboutLength):
		return true
	case f.Status > http.StatusInternalServerError, f.matches(aboutImages), f.matches(aboutOtherLimits):
		return false
	}
	return f.matches(aboutInput) || f.matches(aboutTokens) && !f.matches(aboutOutput) || f.hasCode("request_too_large")
}

// exceedsPlan reports whether this one request is larger than the account may send in a whole minute or day, so that
// waiting cannot help. Groq says that with a 413, and OpenAI with a 429.
func (f *Failure) exceedsPlan() bool {
	if !f.matches(aboutRate) {
		return false
	}
	figures := f.figures(limitAndAmount)
	return f.Status == http.StatusRequestEntityTooLarge || figures != nil && figures[0] > 0 && figures[1] > figures[0]
}

// lacksCredit reports whether the account's money has run out. The word "quota" does not tell, as Gemini also uses it
// for its limit per minute.
func (f *Failure) lacksCredit() bool {
	return f.Status == http.StatusPaymentRequired || f.matches(saysNoCredit) && !f.matches(aboutRate) ||
		f.hasCode("insufficient_quota", "credit_balance_exhausted", "organization_spend_limit_exceeded",
			"project_spend_limit_exceeded", "enforced_spend_limit_reached", "contract_spend_limit_reached", "billing_error")
}

// isModerated reports whether a content filter stopped the request.
func (f *Failure) isModerated() bool {
	return f.matches(saysModerated) && f.Status != http.StatusUnauthorized && f.Status != http.StatusNotFound && f.Status < http.StatusTooManyRequests
}

// blocksRegion reports whether the provider does not serve the place that the request came from.
func (f *Failure) blocksRegion() bool {
	return f.matches(saysRegion) && (f.Status == http.StatusForbidden || f.Status == http.StatusUnavailableForLegalReasons)
}

// isFirewall reports whether something in front of the API has turned the request away. An API answers in JSON.
func (f *Failure) isFirewall() bool { return f.Status == http.StatusForbidden && f.isPage }

// blamesImages reports whether the server objects to an image. A text-only server may say only that the content must
// be a string, as images make it a list.
func (f *Failure) blamesImages() bool {
	return f.matches(aboutImages) || f.Mentions("content") && f.Mentions("must be a string")
}
