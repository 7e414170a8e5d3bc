package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/httpcall"
	"github.com/skyl-go/skyl/internal/wire"
	"github.com/skyl-go/skyl/internal/wire/converse"
)

// connect works out the region and the way to authenticate.
func (c *config) connect(ctx context.Context) (*endpoints, error) {
	region, signs := c.region, c.Key == nil
	needsRegion := signs || c.BaseURL == ""
	s := &signer{credentials: c.credentials, v4: v4.NewSigner()}
	s.proven.Store(c.credentials != nil)
	if region == "" && needsRegion || signs && c.credentials == nil {
		defaults, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRegion(region))
		if err != nil {
			return nil, noCredentials(err)
		}
		region = cmp.Or(region, defaults.Region)
		if s.credentials == nil {
			s.credentials = defaults.Credentials
		}
	}
	if needsRegion {
		if err := checkRegion(region); err != nil {
			return nil, err
		}
	}
	base := c.Config
	if s.region = region; signs {
		base.Sign = s.sign
	}
	endpoint := func(service string) *httpcall.Endpoint {
		base.BaseURL = cmp.Or(c.BaseURL, address(service, region))
		return httpcall.New(base)
	}
	return &endpoints{wire.Client{Endpoint: endpoint("bedrock-runtime"), Codec: converse.Codec{}}, endpoint("bedrock")}, nil
}

// checkRegion also keeps a mistyped region from naming another host.
func checkRegion(region string) error {
	switch {
	case region == "":
		return &skyl.Error{Kind: skyl.ErrBadRequest, Message: "no AWS region is set: set AWS_REGION, or use bedrock.WithRegion"}
	case strings.Trim(region, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return &skyl.Error{Kind: skyl.ErrBadRequest, Message: fmt.Sprintf("%q is not an AWS region, such as us-east-1", region)}
	}
	return nil
}

func address(service, region string) string {
	domain := "amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		domain = "amazonaws.com.cn"
	} else if strings.HasPrefix(region, "eusc-") {
		domain = "amazonaws.eu"
	}
	return "https://" + service + "." + region + "." + domain
}

// noCredentials does not keep its cause: a metadata service's timeout would pose as the caller's own.
func noCredentials(cause error) *skyl.Error {
	return &skyl.Error{Kind: skyl.ErrAuth, Message: "no usable AWS credentials: set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and " +
		"AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or use bedrock.WithAPIKey or bedrock.WithCredentials (" + cause.Error() + ")"}
}

type signer struct {
	credentials aws.CredentialsProvider
	region      string
	v4          *v4.Signer
	// proven means that the credentials were given, or have worked. Until then a network failure
	// only shows that the default chain fell through to a metadata service that is not there.
	proven atomic.Bool
}

func (s *signer) sign(req *http.Request, body []byte) (secrets []string, err error) {
	ctx := req.Context()
	credentials, err := s.retrieve(ctx)
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256(body)
	err = s.v4.SignHTTP(ctx, credentials, req, hex.EncodeToString(hash[:]), "bedrock", s.region, time.Now())
	_, signature, _ := strings.Cut(req.Header.Get("Authorization"), "Signature=")
	return []string{credentials.AccessKeyID, credentials.SecretAccessKey, credentials.SessionToken, signature}, err
}

func (s *signer) retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := s.credentials.Retrieve(ctx)
	if err == nil && !credentials.HasKeys() {
		return credentials, noCredentials(errors.New("the access key or its secret is empty"))
	}
	if err == nil {
		s.proven.Store(true)
		return credentials, nil
	}
	var response interface{ HTTPStatusCode() int }
	switch {
	case ctx.Err() != nil:
	case errors.As(err, &response) && response.HTTPStatusCode() >= http.StatusInternalServerError:
		err = &skyl.Error{Kind: skyl.ErrServer, Message: "getting credentials: " + err.Error()}
	case !s.proven.Load():
		err = noCredentials(err)
	}
	return credentials, err
}
