package secrets

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"skillpkg/verify/scan/internal/ascii"
)

// A tokenShape is a vendor's format: a prefix, then a body of bounded length.
type tokenShape struct {
	prefixes  string
	min, max  int
	extra     string // what the body may hold besides letters and digits
	certainty Certainty
	what      string
}

// The first shape that fits wins, so a longer prefix stands before a shorter.
var tokenShapes = [...]tokenShape{
	{"AKIA ASIA ABIA ACCA", 16, 16, "", Certain, "an AWS access key"},
	{"LTAI", 12, 22, "", Certain, "an Alibaba Cloud access key"},
	{"AKID", 32, 36, "", Certain, "a Tencent Cloud secret id"},
	{"AKLT", 20, 64, "_-", Certain, "a Volcengine access key"},
	{"bce-v3/ALTAK-", 40, 90, "/", Certain, "a Baidu Cloud key"},
	{"ghp_ gho_ ghu_ ghs_ ghr_", 30, 255, "", Certain, "a GitHub token"},
	{"github_pat_", 40, 255, "_", Certain, "a GitHub token"},
	{"glpat- gldt- glrt- glptt-", 20, 255, "_-", Certain, "a GitLab token"},
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", 20, 255, "-", Certain, "a Slack token"},
	{"hooks.slack.com/services/", 40, 80, "/", Certain, "a Slack webhook"},
	{"discord.com/api/webhooks/ discordapp.com/api/webhooks/", 60, 120, "/_-", Certain, "a Discord webhook"},
	{"sk_live_ rk_live_", 20, 255, "", Certain, "a Stripe key"},
	{"whsec_", 24, 255, "+/", Certain, "a webhook signing secret"},
	{"sk_test_ rk_test_", 20, 255, "", Possible, "a Stripe test key"},
	{"pk_live_", 20, 255, "", Possible, "a publishable Stripe key"},
	{"sk-ant-", 32, 255, "_-", Certain, "an Anthropic key"},
	{"sk-proj- sk-svcacct- sk-admin-", 32, 255, "_-", Certain, "an OpenAI key"},
	{"sk-or-v1-", 32, 255, "", Certain, "an OpenRouter key"},
	{"sk-", 30, 255, "_-", Certain, "a model provider's API key"},
	{"gsk_ xai- pplx- r8_ tvly- pcsk_", 30, 255, "_-", Certain, "a model provider's API key"},
	{"nvapi-", 40, 255, "_-", Certain, "an NVIDIA key"},
	{"hf_", 30, 40, "", Certain, "a Hugging Face token"},
	{"AIza", 35, 35, "_-", Certain, "a Google API key"},
	{"GOCSPX-", 24, 40, "_-", Certain, "a Google client secret"},
	{"ya29.", 40, 2048, "_-.", Certain, "a Google access token"},
	{"npm_", 32, 40, "", Certain, "an npm token"},
	{"pypi-", 50, 1024, "_-", Certain, "a PyPI token"},
	{"rubygems_", 48, 48, "", Certain, "a RubyGems key"},
	{"dckr_pat_", 24, 64, "_-", Certain, "a Docker Hub token"},
	{"SG.", 50, 80, "_-.", Certain, "a SendGrid key"},
	{"xkeysib-", 64, 90, "-", Certain, "a Brevo key"},
	{"key-", 32, 32, "", Certain, "a Mailgun key"},
	{"SK", 32, 32, "", Certain, "a Twilio key"},
	{"shpat_ shpss_ shpca_ shppa_", 32, 32, "", Certain, "a Shopify token"},
	{"sq0atp- sq0csp-", 22, 64, "_-", Certain, "a Square token"},
	{"dop_v1_ doo_v1_ dor_v1_", 64, 64, "", Certain, "a DigitalOcean token"},
	{"dapi", 32, 32, "", Certain, "a Databricks token"},
	{"hvs. hvb.", 24, 255, "_-", Certain, "a Vault token"},
	{"dp.pt. dp.st.", 40, 80, "_-.", Certain, "a Doppler token"},
	{"lin_api_", 40, 40, "", Certain, "a Linear key"},
	{"ntn_ secret_", 40, 50, "", Certain, "a Notion token"},
	{"ATATT3", 60, 255, "_-=", Certain, "an Atlassian token"},
	{"PMAK-", 50, 64, "-", Certain, "a Postman key"},
	{"figd_", 36, 64, "_-", Certain, "a Figma token"},
	{"sbp_ sb_secret_", 30, 64, "_-", Certain, "a Supabase key"},
	{"glsa_ sntrys_ sntryu_", 32, 255, "_+/=", Certain, "a monitoring service's token"},
	{"AGE-SECRET-KEY-1", 58, 58, "", Certain, "an age private key"},
	{"eyJ", 60, 8192, "_-.", Possible, "a signed web token"},
}

// shapesByOpening lists the shapes, in their order, under the first two bytes of each prefix.
var shapesByOpening = sync.OnceValue(func() map[string][]*tokenShape {
	shapes := map[string][]*tokenShape{}
	for i := range tokenShapes {
		for prefix := range strings.SplitSeq(tokenShapes[i].prefixes, " ") {
			if shape := &tokenShapes[i]; !slices.Contains(shapes[prefix[:2]], shape) {
				shapes[prefix[:2]] = append(shapes[prefix[:2]], shape)
			}
		}
	}
	return shapes
})

// vendorToken matches a token that starts with the word text[at:end].
func vendorToken(text string, at, end int) (Secret, bool) {
	const shortest = 16
	head := text[at:min(at+64, len(text))]
	if ascii.Skip(head[:min(shortest, len(head))], 0, isTokenByte) < shortest {
		return Secret{}, false
	}
	head = head[:ascii.Skip(head, 0, isTokenByte)]
	if !MayBeRandom(head) {
		return Secret{}, false
	}
	if id := strings.TrimPrefix(text[at:end], "bot"); len(id) >= 8 && ascii.All(id, ascii.IsDigit) && strings.HasPrefix(text[end:], ":AA") {
		return tokenShape{"", 30, 36, "_-", Certain, "a Telegram bot token"}.match(text, at, end+len(":AA"))
	}
	for _, shape := range shapesByOpening()[head[:2]] {
		for prefix := range strings.SplitSeq(shape.prefixes, " ") {
			if strings.HasPrefix(head, prefix) {
				if s, ok := shape.match(text, at, at+len(prefix)); ok {
					return s, true
				}
			}
		}
	}
	return Secret{}, false
}

// hasSampleClaims reports whether a signed web token is made out to nobody real.
func hasSampleClaims(token string) bool {
	claims, _ := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1]) // what precedes a fault will do
	return ascii.HasPhrase(string(claims), "1234567890 john_doe example -demo")
}

func (shape tokenShape) match(text string, start, bodyStart int) (Secret, bool) {
	window := text[:min(len(text), bodyStart+shape.max+1)]
	end := ascii.Skip(window, bodyStart, func(c byte) bool { return ascii.IsAlnum(c) || strings.IndexByte(shape.extra, c) >= 0 })
	body := strings.TrimRight(text[bodyStart:end], ".")
	if len(body) < shape.min || len(body) > shape.max {
		return Secret{}, false
	}
	found := Secret{start, bodyStart + len(body), shape.certainty, shape.what}
	isWebToken := shape.prefixes == "eyJ"
	if !LooksRandom(body) || (isWebToken && (strings.Count(body, ".") != 2 || hasSampleClaims(body) || inMediaURL(text, start))) {
		// It is masked all the same: a real key can spell a word by chance.
		found.Certainty = Unlikely
	}
	return found, true
}
