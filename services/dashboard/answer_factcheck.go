package dashboard

import "plumbline/pkg/record"

var findingTones = map[string]string{
	record.FindingSupported: "supported", record.FindingRefuted: "hallucinated", record.FindingDisputed: "warn", record.FindingFailed: "error",
}

// FindingTone is the class of a fact check's badge.
func (*answer) FindingTone(finding string) string {
	if tone, ok := findingTones[finding]; ok {
		return tone
	}
	return "neutral"
}
