package notify

import (
	"cmp"
	"fmt"
	"strings"
)

// slackLimit is the most characters in a text object.
const slackLimit = 3000

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

var slackTitles = map[Type]string{
	Firing: "🔴 Firing", Resolved: "🟢 Resolved", Withdrawn: "⚪ Withdrawn", HighRisk: "🟠 High-risk answer", Digest: "🟠 High-risk answers",
	Dropped: "⚠️ Notices dropped", Test: "🔵 Test",
}

type object = map[string]any

// slackMessage puts users' text only where Slack reads no markup and no mentions.
func slackMessage(n Notice) object {
	title := fmt.Sprintf("%s: %s (%s)", slackTitles[n.Type], n.Rule, n.Severity)
	blocks := []object{{"type": "header", "text": slackPlain(title)}}
	add := func(text, link, label string) {
		blocks = append(blocks, object{"type": "section", "text": slackPlain(text)})
		// A button would need a server for Slack to call back.
		if markup := "<" + slackEscaper.Replace(link) + "|" + label + ">"; link != "" && len(markup) <= slackLimit {
			blocks = append(blocks, object{"type": "context", "elements": []object{{"type": "mrkdwn", "text": markup, "verbatim": true}}})
		}
	}
	if n.Type == HighRisk {
		add(n.Summary+n.Answers[0].quoted(), n.Link, "Open the answer")
	} else {
		add(n.Summary, n.Link, "Open the dashboard")
		for _, a := range n.Answers {
			add(a.line()+a.quoted(), a.Link, "Open the answer")
		}
	}
	return object{"text": slackEscape(title + ". " + n.Summary), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false, "blocks": blocks}
}

func slackPlain(text string) object {
	return object{"type": "plain_text", "text": slackEscape(text), "emoji": false}
}

// slackEscape keeps within the limit even if every character grows to "&amp;".
func slackEscape(text string) string {
	if escaped := slackEscaper.Replace(text); len(escaped) <= slackLimit {
		return escaped
	}
	return slackEscaper.Replace(Clip(text, slackLimit/len("&amp;")))
}

func (a Answer) line() string {
	return fmt.Sprintf("%s (%s), score %.2f", Clip(a.ID, 80), Clip(cmp.Or(a.App, "no app"), 80), *cmp.Or(a.Score, new(0.0)))
}

func (a Answer) quoted() string {
	if a.Quote == "" {
		return ""
	}
	return "\n“" + a.Quote + "” " + a.Reason
}
