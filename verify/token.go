package verify

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/sigstore/sigstore/pkg/oauthflow"

	"skillpkg/internal/bom"
	"skillpkg/internal/parallel"
)

// ErrNoToken means that keyless signing has no identity to sign with.
var ErrNoToken = errors.New("there is no identity token for keyless signing")

const (
	audience       = "sigstore"
	tokenTimeout   = 30 * time.Second
	identityNotice = "Keyless signing records your e-mail address in a public transparency log, from which it can never be removed."
)

// A tokenSource is asked again for each certificate, since a token may live
// for as little as a minute. The issuer is where a person would sign in.
type tokenSource func(ctx context.Context, issuer string) (string, error)

func (k Keyless) tokenSource() (tokenSource, error) {
	getenv := k.Getenv
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	given := cmp.Or(k.Token, getenv("SIGSTORE_ID_TOKEN"))
	address, bearer := getenv("ACTIONS_ID_TOKEN_REQUEST_URL"), getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
	switch {
	case given != "":
		_, err := readToken(given)
		return func(context.Context, string) (string, error) { return readToken(given) }, err
	case address != "" && bearer != "":
		return func(ctx context.Context, _ string) (string, error) {
			token, err := requestActionsToken(ctx, address, bearer)
			if err != nil {
				return "", fmt.Errorf("the identity token of GitHub Actions could not be fetched: %w", err)
			}
			return token, nil
		}, nil
	case k.Interactive || k.Device:
		return (&signIn{Keyless: k}).token, nil
	case getenv("GITHUB_ACTIONS") == "true":
		return nil, fmt.Errorf("%w: the job lacks the permission id-token: write", ErrNoToken)
	}
	return nil, ErrNoToken
}

// readToken never repeats its argument in an error, since that may be a secret.
func readToken(tokenOrPath string) (string, error) {
	token := strings.TrimSpace(tokenOrPath)
	expiry, ok := tokenExpiry(token)
	if !ok {
		data, err := os.ReadFile(tokenOrPath)
		if err != nil {
			return "", fmt.Errorf("the identity token is neither a JWT nor a file that can be read: %w", errors.Unwrap(err))
		}
		token = strings.TrimSpace(string(bom.Decode(data)))
		if expiry, ok = tokenExpiry(token); !ok {
			return "", fmt.Errorf("%s does not hold an identity token, which is a JWT", tokenOrPath)
		}
	}
	if expiry != 0 && expiry < time.Now().Unix() {
		return "", fmt.Errorf("the identity token expired at %s", time.Unix(expiry, 0).UTC().Format(time.RFC3339))
	}
	return token, nil
}

// tokenExpiry reads a JWT without verifying it, which is Fulcio's job.
func tokenExpiry(token string) (unix int64, isJWT bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return 0, false
	}
	var claims struct {
		Expiry float64 `json:"exp"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	isJWT = err == nil && json.Unmarshal(payload, &claims) == nil
	return int64(claims.Expiry), isJWT
}

func requestActionsToken(ctx context.Context, address, bearer string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	endpoint, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	query := endpoint.Query()
	query.Set("audience", audience)
	endpoint.RawQuery = query.Encode()
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+bearer)
	client := retryablehttp.NewClient()
	client.RetryMax, client.Logger = serviceRetries, nil
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var answer struct{ Value string }
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&answer) != nil || answer.Value == "" {
		return "", fmt.Errorf("the answer (%s) holds no token", response.Status)
	}
	return answer.Value, nil
}

// A signIn asks a person, who is told of the public log once.
type signIn struct {
	Keyless
	confirmed bool
}

func (s *signIn) token(ctx context.Context, issuer string) (string, error) {
	if issuer == "" {
		return "", fmt.Errorf("%w, and the signing configuration names no place to sign in", ErrNoToken)
	}
	if s.Output == nil {
		s.Output = io.Discard
	}
	if err := s.confirm(); err != nil {
		return "", err
	}
	var flow oauthflow.TokenGetter = &oauthflow.InteractiveIDTokenGetter{HTMLPage: oauthflow.DefaultIDTokenGetter.HTMLPage, Output: s.Output}
	if s.Device {
		device := oauthflow.NewDeviceFlowTokenGetterForIssuer(issuer)
		device.MessagePrinter = func(message string) { fmt.Fprintln(s.Output, oneLine(message)) }
		flow = device
	}
	// The flows take no context, so on an interrupt they are left behind.
	return parallel.Await(ctx, func() (string, error) {
		token, err := oauthflow.OIDConnect(issuer, audience, "", "", flow)
		if err != nil {
			return "", fmt.Errorf("signing in at %s failed: %w", issuer, err)
		}
		return token.RawString, nil
	})
}

func (s *signIn) confirm() (err error) {
	switch {
	case s.confirmed:
	case s.Confirm != nil:
		err = s.Confirm(identityNotice)
	default:
		_, err = fmt.Fprintln(s.Output, identityNotice)
	}
	s.confirmed = err == nil
	return err
}
