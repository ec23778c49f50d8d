// Package claim carries a message that is longer than its broker allows. The message is compressed
// and stored in parts beside its topic, and a small claim check travels in its place. The check is
// published last and parts never change, so any member of any group can redeem it, any number of times.
package claim

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/zstd"

	"plumbline/pkg/bus"
)

const (
	// MaxMessage leaves room for the findings on the largest event.
	MaxMessage = 256 << 20
	// Header marks a message whose data is a check.
	Header = "Plumbline-Large"
	// BatchBytes is where a fetched batch stops growing, counted with its large messages at full length.
	BatchBytes = 4 << 20

	// maxParts bounds a check's length, and the work that a forged one can ask for.
	maxParts = 4096
)

// ErrGone is the error of a part that the broker no longer has.
var ErrGone = errors.New("the broker no longer has it")

// check is the public form of a large message.
type check struct {
	ID     string `json:"id,omitempty"`
	Tenant string `json:"tenant,omitempty"`
	Large  struct {
		Bytes  int    `json:"bytes"`
		SHA256 string `json:"sha256"`
		// Parts are the places of the pieces of one Zstandard frame, in the broker's own terms.
		Parts []string `json:"parts"`
	} `json:"plumbline_large"`
}

// CheckSizes returns the error of a Publish that holds a message which no bus carries.
func CheckSizes(messages []bus.Message) error {
	for _, message := range messages {
		if len(message.Data) > MaxMessage {
			err := fmt.Errorf("%w: %d bytes, where the limit is %d", bus.ErrTooLarge, len(message.Data), MaxMessage)
			return &bus.PublishError{Unconfirmed: messages, Err: err}
		}
	}
	return nil
}

// Deposit gives store the message's parts, of at most partBytes each, and returns the check.
// store returns the place of each part.
func Deposit(message bus.Message, partBytes int, store func(parts [][]byte) ([]string, error)) ([]byte, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	packed := encoder.EncodeAll(message.Data, nil)
	if len(packed) > partBytes*maxParts {
		return nil, fmt.Errorf("%w: the broker takes only %d bytes at a time", bus.ErrTooLarge, partBytes)
	}
	var c check
	if c.Large.Parts, err = store(slices.Collect(slices.Chunk(packed, partBytes))); err != nil {
		return nil, err
	}
	if message.Key != "" {
		c.Tenant, c.ID = bus.Delivery{Key: message.Key}.Identity()
	}
	c.Large.Bytes, c.Large.SHA256 = len(message.Data), digest(message.Data)
	return json.Marshal(c)
}

// Length is that of the message for which a check stands.
func Length(data []byte) int {
	var c check
	_ = json.Unmarshal(data, &c) // Redeem reports a check that cannot be read.
	return max(len(data), min(c.Large.Bytes, MaxMessage))
}

// Redeem replaces the check in a delivery by its message, or else sets Damage. An error means that
// the broker could not be asked, and leaves the delivery as it was.
func Redeem(ctx context.Context, delivery *bus.Delivery, load func(ctx context.Context, place string) ([]byte, error)) error {
	var c check
	if json.Unmarshal(delivery.Data, &c) != nil || c.Large.Bytes <= 0 || c.Large.Bytes > MaxMessage || len(c.Large.Parts) > maxParts {
		delivery.Damage = "the message has the header " + Header + " but is no claim check"
		return nil
	}
	var packed []byte
	for i, place := range c.Large.Parts {
		part, err := load(ctx, place)
		if errors.Is(err, ErrGone) {
			delivery.Damage = fmt.Sprintf("part %d of a message of %d bytes is missing: %v", i+1, c.Large.Bytes, err)
			return nil
		}
		if err != nil {
			return fmt.Errorf("read part %d of a large message: %w", i+1, err)
		}
		if packed = append(packed, part...); len(packed) > 2*MaxMessage {
			break
		}
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxMessage))
	if err != nil {
		return err
	}
	defer decoder.Close()
	if data, err := decoder.DecodeAll(packed, make([]byte, 0, c.Large.Bytes)); err == nil && digest(data) == c.Large.SHA256 {
		delivery.Data = data
	} else {
		delivery.Damage = fmt.Sprintf("the parts of a message of %d bytes do not match its checksum", c.Large.Bytes)
	}
	return nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
