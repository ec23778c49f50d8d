package notify

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// webhookPayload has the structure that Standard Webhooks recommends.
type webhookPayload struct {
	Type      Type      `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Notice    `json:"data"`
}

// AddSecrets takes one signing secret or, during a rotation, several with spaces between them.
func (r *Receiver) AddSecrets(secrets string) error {
	for secret := range strings.FieldsSeq(secrets) {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
		if err != nil || len(key) < 24 || len(key) > 64 {
			return errors.New(`expected whsec_ and 24 to 64 bytes in base64; make one with: echo "whsec_$(openssl rand -base64 32)"`)
		}
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return err
		}
		r.Signers = append(r.Signers, signer)
	}
	return nil
}

func (r *Receiver) sign(header http.Header, id string, body []byte) error {
	if len(r.Signers) == 0 {
		return nil
	}
	now, signatures := time.Now(), make([]string, len(r.Signers))
	for i, signer := range r.Signers {
		var err error
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return err
		}
	}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return nil
}
