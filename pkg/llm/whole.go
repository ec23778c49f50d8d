package llm

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// roundCount reports whether a count of tokens is where a context may end. Ollama cuts a prompt down to its context
// or, in later versions, to half of that and 2. About one whole prompt in 40 has such a count too.
func roundCount(read int) bool {
	const below, above = 2, 3
	return read >= smallestContext && min((read+below)%512, (read+below)%500) <= below+above
}

// confirmWhole finds the cuts that cutShort cannot: those of a little, and those of a text with no spaces. After a round
// count it sends the prompt again with more words. A server that then counts the same has dropped some both times.
func (c *Client) confirmWhole(ctx context.Context, request Request, read int) error {
	if !roundCount(read) {
		return nil
	}
	padding := strings.Repeat(" and", 20)
	if request.MaxTokens, request.Brief, request.Top = 16, true, 0; request.Prompt != "" {
		request.Prompt += padding
	} else {
		request.User += padding
	}
	var probe meter // It has the count even where so short a reply is of no use.
	_, err := c.call(context.WithValue(ctx, meterKey{}, &probe), request)
	again := int(probe.input.Load())
	meterOf(ctx).add(cost{input: again, output: int(probe.output.Load())})
	switch {
	case again == read:
		return errCut(read)
	case again > 0, errors.Is(err, ErrTooLong): // A server that refuses does not cut.
		return nil
	}
	return err
}

func errCut(read int) error {
	return fmt.Errorf("%w: the server read only %d tokens of it, so give the server a larger context", ErrTooLong, read)
}
