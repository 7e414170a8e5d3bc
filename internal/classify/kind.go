package classify

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skyl-go/skyl"
)

// kindOfCode returns the kind that a code names whatever the status, or nil. Codes that hosts put on
// anything, such as invalid_request_error, are in kindOfVagueCode.
func kindOfCode(code string) error {
	switch code {
	case "insufficientquota", "creditbalanceexhausted", "organizationspendlimitexceeded", "projectspendlimitexceeded",
		"organizationusagelimitexceeded", "enforcedspendlimitreached", "billingerror", "billinghardlimitreached",
		"billingnotactive", "billingdisabled", "insufficientbalance", "arrearage":
		return skyl.ErrQuota
	case "invalidapikey", "invalidkey", "apikeyinvalid", "apikeyexpired", "authenticationerror", "unauthenticated",
		"unrecognizedclientexception", "expiredtokenexception", "invalidsignatureexception":
		return skyl.ErrAuth
	case "modelnotfound", "invalidmodel", "deploymentnotfound", "modeldecommissioned", "unknownmodel", "resourcenotfoundexception":
		return skyl.ErrNotFound
	case "contextlengthexceeded", "exceedcontextsizeerror", "modelcontextwindowexceeded":
		return skyl.ErrContextLength
	case "contentfilter", "contentpolicyviolation", "responsibleaipolicyviolation", "datainspectionfailed",
		"moderationblocked", "invalidprompt", "cyberpolicy", "biopolicy":
		return skyl.ErrRefusal
	case "toolusefailed", "jsonvalidatefailed", "outputparsefailed":
		return skyl.ErrBadOutput
	case "multimodalnotenabled":
		return skyl.ErrUnsupported
	case "ratelimitexceeded", "ratelimiterror", "ratelimited", "ratelimitreached", "slowdown", "throttlingexception",
		"toomanyrequests", "capacityexceeded":
		return skyl.ErrRateLimit
	case "overloadederror", "serverisoverloaded", "modelstreamerrorexception", "modelnotreadyexception":
		return skyl.ErrServer
	case "timeouterror", "modeltimeoutexception":
		return skyl.ErrTimeout
	}
	return nil
}

// kindOfVagueCode stands in for the status of an error inside a 200.
func kindOfVagueCode(code string) error {
	switch code {
	case "resourceexhausted":
		return skyl.ErrRateLimit
	case "permissionerror", "permissiondenied", "accessdeniedexception":
		return skyl.ErrAuth
	case "notfounderror", "notfound":
		return skyl.ErrNotFound
	case "deadlineexceeded":
		return skyl.ErrTimeout
	case "badrequest", "badrequesterror", "validationexception", "failedprecondition", "requesttoolarge":
		return skyl.ErrBadRequest
	}
	if strings.HasPrefix(code, "invalid") || strings.HasPrefix(code, "unsupported") {
		return skyl.ErrBadRequest
	}
	return nil
}

func kindOfStatus(status int) error {
	const groqFlexCapacity, cancelledUpstream = 498, 499
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		return skyl.ErrAuth
	case http.StatusPaymentRequired:
		return skyl.ErrQuota
	case http.StatusNotFound, http.StatusGone:
		return skyl.ErrNotFound
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return skyl.ErrTimeout
	case http.StatusTooManyRequests, groqFlexCapacity:
		return skyl.ErrRateLimit
	case http.StatusConflict, cancelledUpstream: // the caller's own cancellation never gets as far as a status
		return skyl.ErrServer
	case http.StatusNotImplemented:
		return skyl.ErrUnsupported
	}
	switch status / 100 {
	case 3:
		return skyl.ErrNotFound
	case 4:
		return skyl.ErrBadRequest
	case 5:
		return skyl.ErrServer
	}
	return nil
}

// kind takes the codes' and the status's word, unless the text shows a cause that they hide.
func (f *failure) kind(status int, text string) error {
	// The most lasting cause wins: Anthropic's spend limit is also a rate_limit_error.
	kind := f.firstKind(kindOfCode)
	if slices.ContainsFunc(f.codes, func(code string) bool { return kindOfCode(plain(code)) == skyl.ErrQuota }) { //nolint:errorlint // kinds are compared, not chains
		return skyl.ErrQuota
	}
	kind = cmp.Or(kind, kindOfStatus(status), f.firstKind(kindOfVagueCode), skyl.ErrServer)
	p := patterns()
	switch {
	case errors.Is(kind, skyl.ErrRateLimit):
		switch {
		case neverFits(text):
			return skyl.ErrContextLength
		case f.dailyQuota || p.emptyAccount.MatchString(text) || p.lastingLimit.MatchString(text):
			return skyl.ErrQuota
		}
	case errors.Is(kind, skyl.ErrAuth):
		switch {
		case p.emptyAccount.MatchString(text):
			return skyl.ErrQuota
		case status == http.StatusForbidden && p.policy.MatchString(text):
			return skyl.ErrRefusal
		}
	case errors.Is(kind, skyl.ErrBadRequest) && !errors.Is(kind, skyl.ErrContextLength):
		return kindOfBadRequest(text)
	case errors.Is(kind, skyl.ErrNotFound): // a router's word for a model that exists and lacks a feature
		if strings.Contains(text, "no endpoints found that support") {
			return skyl.ErrUnsupported
		}
	case errors.Is(kind, skyl.ErrServer): // local servers report the request's own faults as 500
		switch {
		case p.overflow.MatchString(text):
			return skyl.ErrContextLength
		case p.noModality.MatchString(text):
			return skyl.ErrUnsupported
		}
	}
	return kind
}

func kindOfBadRequest(text string) error {
	switch p := patterns(); {
	case p.overflow.MatchString(text):
		return skyl.ErrContextLength
	case p.badKey.MatchString(text):
		return skyl.ErrAuth
	case p.emptyAccount.MatchString(text):
		return skyl.ErrQuota
	case p.unknownModel.MatchString(text):
		return skyl.ErrNotFound
	case p.noCapacity.MatchString(text):
		return skyl.ErrRateLimit
	}
	return skyl.ErrBadRequest
}

func (f *failure) firstKind(kindOf func(code string) error) error {
	for _, code := range f.codes {
		if kind := kindOf(plain(code)); kind != nil {
			return kind
		}
	}
	return nil
}

// plain folds the spellings of a code: rate_limited, RateLimited, aws.bedrock#rateLimited.
func plain(code string) string {
	code = code[strings.LastIndexByte(code, '#')+1:]
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(code))
}

// neverFits reports whether the request alone is larger than the rate limit that refused it.
func neverFits(text string) bool {
	match := patterns().limitAndRequest.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	limit, _ := strconv.ParseFloat(match[1], 64)
	requested, _ := strconv.ParseFloat(match[2], 64)
	return limit > 0 && requested > limit
}

func rejectsReasoning(codes []string, text string) bool {
	return slices.Contains(codes, "invalid_encrypted_content") || patterns().badReasoning.MatchString(text)
}

type textPatterns struct {
	overflow, badKey, emptyAccount, lastingLimit, unknownModel, policy, noModality *regexp.Regexp
	noCapacity, badReasoning, limitAndRequest, waitHint                            *regexp.Regexp
}

// patterns match lower-case text. They are compiled at the first failure, not at start-up.
var patterns = sync.OnceValue(func() *textPatterns {
	anyOf := func(alternatives ...string) *regexp.Regexp {
		return regexp.MustCompile(strings.Join(alternatives, "|"))
	}
	return &textPatterns{
		overflow: anyOf(`(prompt|input)( is)? too long`, `maximum (context|prompt) length`,
			`exceed\w* (the |its |model's |available |max |maximum )*context`, `context (size|length|window) (has been |was |is )?exceeded`,
			`input token(s| count).* exceed`, `reduce the length of the messages`, `(longer|greater) than the (model's |maximum )*(context|model) length`),
		badKey: anyOf(`(invalid|incorrect|missing) (x-)?api[ _-]?key`, `api[ _-]?key (is )?(not valid|invalid|expired)`),
		// Not "check your plan and billing": Gemini says that of its per-minute limits too.
		emptyAccount: anyOf(`credit balance is too low`, `insufficient (balance|credits?|funds)`, `(used|depleted) (all|your) [\w ]*credits`,
			`(run|ran) out of credits`, `monthly spending limit`, `reached your specified [\w ]*usage limits?`, `doesn't have any credits`),
		lastingLimit: anyOf(`too many \w+ per day`, `-per-day`, `\blimit: 0\b($|[^.]|\.\D)`),
		unknownModel: anyOf(`(invalid|unknown|unsupported|not supported) model\b`, `not a valid model`, `model identifier is invalid`,
			`model name format`, `\bmodel (\S+ |['"\x60][^'"\x60]*['"\x60] )?(does not exist|not exist|(was |is )?not found)`,
			`\bmodel \S+ is not supported\.`, `supported (api )?model names are`),
		policy:     anyOf(`moderation`, `guardrail`, `flagged`, `usage (policy|guidelines)`),
		noCapacity: anyOf(`capacity exceeded`),
		noModality: anyOf(`(image|audio|video) input is not supported`),
		badReasoning: anyOf(`invalid .?signature.? in .?(redacted_)?thinking`, `invalid .?data.? in .?redacted_thinking`,
			`bound to a different conversation`, `thinking.? blocks .* cannot be modified`,
			`encrypted.content .*could not be (verified|decrypted)`, `could not decrypt`,
			`(corrupted|invalid) thought.signature`, `thought.signature is (not valid|invalid)`,
			`of type 'reasoning' was provided without`, `item with id 'rs_\w+' not found`),
		limitAndRequest: anyOf(`limit:? (\d+), (?:used:? \d+, )?requested:? ~?(\d+)`),
		waitHint:        anyOf(`(?:try again|retry) (?:in|after) (?:((?:[\d.]+(?:ms|h|m|s))+)\b|([\d.]+) ?(millisecond|sec|min|hour))`),
	}
})
