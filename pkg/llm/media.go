package llm

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"

	"plumbline/pkg/record"
)

// mediumTokens is set aside from a budget for each medium. Only the server knows what one really takes.
const mediumTokens = 4096

// CheckMedia names the first medium that cannot be passed on. It fetches nothing, and never repeats a URL, which may be signed.
func CheckMedia(media []record.Medium) error {
	for i, medium := range media {
		if err := checkMedium(medium); err != nil {
			return fmt.Errorf("media[%d] (%s) %w", i, medium.Type, err)
		}
	}
	return nil
}

func checkMedium(medium record.Medium) error {
	mediaType, data, ok := inline(medium)
	if !ok {
		// A file: URL would let whoever sends events have the model read its server's disk.
		if address, err := url.Parse(medium.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
			return errors.New("has no http, https or base64 data: URL")
		}
		return nil
	}
	if !strings.HasPrefix(mediaType, medium.Type+"/") {
		return fmt.Errorf("holds data of the type %.40q", mediaType)
	}
	if size, err := io.Copy(io.Discard, base64.NewDecoder(base64.StdEncoding, strings.NewReader(data))); err != nil || size == 0 {
		return errors.New("holds data that is empty or not base64")
	}
	return nil
}

// inline takes a data: URL apart.
func inline(medium record.Medium) (mediaType, data string, ok bool) {
	rest, isData := strings.CutPrefix(medium.URL, "data:")
	mediaType, data, ok = strings.Cut(rest, ";base64,")
	mediaType, _, _ = strings.Cut(mediaType, ";")
	return strings.ToLower(mediaType), data, isData && ok
}

// linksToMedia reports whether the same request could show the model something else later.
func (r Request) linksToMedia() bool {
	return slices.ContainsFunc(r.Media, func(medium record.Medium) bool { return !strings.HasPrefix(medium.URL, "data:") })
}

var audioFormats = map[string]string{"mpeg": "mp3", "wave": "wav", "vnd.wave": "wav", "mp4": "m4a"}

// userMessage puts the media before the text. OpenAI defines image_url, and input_audio for audio that is inline.
// vLLM adds audio_url and video_url in the same form.
func (r Request) userMessage() openai.ChatCompletionMessageParamUnion {
	if len(r.Media) == 0 {
		return openai.UserMessage(r.User)
	}
	var parts []openai.ChatCompletionContentPartUnionParam
	for _, medium := range r.Media {
		kind, content := medium.Type+"_url", map[string]string{"url": medium.URL}
		if mediaType, data, ok := inline(medium); ok && medium.Type == "audio" {
			format := strings.TrimPrefix(strings.TrimPrefix(mediaType, "audio/"), "x-")
			kind, content = "input_audio", map[string]string{"data": data, "format": cmp.Or(audioFormats[format], format)}
		}
		part, _ := json.Marshal(map[string]any{"type": kind, kind: content}) // Strings always encode.
		parts = append(parts, param.Override[openai.ChatCompletionContentPartUnionParam](json.RawMessage(part)))
	}
	return openai.UserMessage(append(parts, openai.TextContentPart(r.User)))
}

// withoutMedia puts each medium's name in the place of its URL in a server's error, and takes out a query that stands alone.
func (r Request) withoutMedia(message string) string {
	for i, medium := range r.Media {
		message = strings.ReplaceAll(message, medium.URL, fmt.Sprintf("media[%d]", i))
		if _, query, _ := strings.Cut(medium.URL, "?"); len(query) >= shortestSecret {
			message = strings.ReplaceAll(message, query, "…")
		}
	}
	return message
}

// blameMedia words the failure of a request with media. llama.cpp and vLLM answer 500 for a medium that they cannot
// read, which must not make the server look down for other events.
func (r Request) blameMedia(status int, err error) error {
	failed, ok := errors.AsType[*failure](err)
	if !ok || len(r.Media) == 0 || !slices.Contains([]int{400, 415, 422, 500}, status) {
		return err
	}
	names := make([]string, len(r.Media))
	for i, medium := range r.Media {
		names[i] = fmt.Sprintf("media[%d] (%s)", i, medium.Type)
	}
	failed.down, failed.error = false, fmt.Errorf("with %.200s, %w", strings.Join(names, ", "), failed.error)
	return failed
}
